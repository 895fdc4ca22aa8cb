"""The services that `ros2 control` and rqt call. They need controller_manager_msgs."""

from functools import partial
from typing import Any

from controller_manager_msgs import msg, srv

from ulna_control.ros.controller_list import ControllerList
from ulna_core import CommandRefused
from ulna_core.ros.node import UlnaNode


class ControllerServices:
    """Sets only the fields that these messages have in every distribution."""

    def __init__(self, node: UlnaNode, controllers: ControllerList) -> None:
        self._node, self._list = node, controllers
        for kind, name, answer in (
            (srv.ListControllers, "list_controllers", self._list_controllers),
            (srv.ListControllerTypes, "list_controller_types", self._list_types),
            (srv.ListHardwareInterfaces, "list_hardware_interfaces", self._list_interfaces),
            (srv.SwitchController, "switch_controller", self._switch),
        ):
            node.create_service(kind, f"~/{name}", answer)
        # rqt knows a controller manager by its having these too.
        for kind, name in (
            (srv.LoadController, "load_controller"),
            (srv.UnloadController, "unload_controller"),
            (srv.ReloadControllerLibraries, "reload_controller_libraries"),
        ):
            node.create_service(kind, f"~/{name}", partial(self._refuse, name))

    def _list_controllers(self, _: Any, response: Any) -> Any:
        response.controller = [
            msg.ControllerState(
                name=each.name,
                type=each.type,
                state="active" if each.active else "inactive",
                claimed_interfaces=each.commands if each.active else [],
                required_command_interfaces=each.commands,
                required_state_interfaces=self._list.state_interfaces,
            )
            for each in self._list.controllers()
        ]
        return response

    def _list_types(self, _: Any, response: Any) -> Any:
        response.types = sorted({each.type for each in self._list.controllers()})
        response.base_classes = ["ulna_core.Controller"] * len(response.types)
        return response

    def _list_interfaces(self, _: Any, response: Any) -> Any:
        claimed = any(each.active and each.commands for each in self._list.controllers())
        interface = partial(msg.HardwareInterface, is_available=True)
        response.command_interfaces = [
            interface(name=name, is_claimed=claimed) for name in self._list.command_interfaces
        ]
        response.state_interfaces = [interface(name=name) for name in self._list.state_interfaces]
        return response

    def _switch(self, request: Any, response: Any) -> Any:
        try:
            outcome = self._list.switch(
                request.activate_controllers, request.deactivate_controllers
            )
            response.ok = True
        except CommandRefused as refusal:
            outcome = str(refusal)
            self._node.get_logger().warning(f"switch_controller refused: {outcome}")
        if hasattr(response, "message"):  # added during Jazzy's life
            response.message = outcome
        return response

    def _refuse(self, name: str, _: Any, response: Any) -> Any:
        advice = "the controllers are built in; give your own as controller:=file.py:Class"
        self._node.get_logger().warning(f"{name} refused: {advice}")
        return response
