"""A private ROS domain on loopback, with a node from which to watch and command."""

import os
import random
import sys
import threading
from contextlib import ExitStack, suppress

import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import NodeNameNonExistentError
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from std_srvs.srv import Trigger

from processes import ULNA, Process, free_port, wait_for
from ulna_bringup.environment import discovery_variables
from ulna_bringup.plan import arguments
from ulna_core.process import claim
from ulna_core.ros import messages, qos
from ulna_core.ros.inbox import Inbox

DOMAINS = range(1, 100)


class Domain(ExitStack):
    def __enter__(self):
        for self.id in random.sample(DOMAINS, len(DOMAINS)):
            if holder := claim(f"test domain {self.id}"):
                self.enter_context(holder)
                break
        os.environ.update(discovery_variables("localhost"))
        self.environ = os.environ | {"ROS_DOMAIN_ID": str(self.id)}
        context = rclpy.Context()
        rclpy.init(
            args=[],
            context=context,
            domain_id=self.id,
            signal_handler_options=SignalHandlerOptions.NO,
        )
        self.callback(context.try_shutdown)
        self.node = rclpy.create_node("probe", context=context, start_parameter_services=False)
        self.callback(self.node.destroy_node)
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(self.node)
        self._inbox, self._publishers, self._clients = Inbox(self.node), {}, {}
        self._closing = threading.Event()
        thread = threading.Thread(target=self._spin)
        thread.start()
        self.callback(thread.join)
        self.callback(self._closing.set)
        return self

    def _spin(self):
        while not self._closing.is_set():
            self._executor.spin_once(0.005)
            self._inbox.deliver()

    def start(self, *command, environ=None):
        """Any process, in this domain. Its output is shown if the test fails."""
        process = Process(command, self.environ | (environ or {}))
        self.callback(lambda: print(process.output))
        self.callback(process.stop)
        return process

    def start_node(self, module, namespace="", **parameters):
        words = [w for name, value in parameters.items() for w in ("-p", f"{name}:={value}")]
        remap = ("-r", f"__ns:=/{namespace}")
        return self.start(sys.executable, "-m", module, "--ros-args", *remap, *words)

    def launch(self, kind, /, *, ready=True, environ=None, program=ULNA, **given):
        """`ulna sim` or `ulna hardware` on free ports. The result's `given` has the arguments."""
        ports = {"port", "teleop_port", "viewer_port"} & arguments(kind).keys()
        given = {name: free_port() for name in ports} | {"meshes": False} | given
        words = [f"{name}:={value}" for name, value in given.items()]
        process = self.start(*program, kind, *words, environ=environ)
        process.given = given
        if ready:
            process.wait_for_output("ulna: ready")
        return process

    def listen(self, kind, topic, profile=qos.STATE):
        """A list that grows with each message."""
        heard = []
        self._inbox.subscribe(kind, topic, heard.append, profile)
        return heard

    def publish(self, topic, message, subscribers=1):
        """Publish, having waited the first time for so many subscribers."""
        if topic not in self._publishers:
            publisher = self.node.create_publisher(type(message), topic, qos.COMMANDS)
            wait_for(lambda: publisher.get_subscription_count() >= subscribers, f"{topic}'s reader")
            self._publishers[topic] = publisher
        self._publishers[topic].publish(message)

    def call(self, name, kind=Trigger, **fields):
        if name not in self._clients:
            self._clients[name] = self.node.create_client(kind, name)
            # An answer is lost if the server has not yet learnt of this client. DDS announces
            # readers in order, so it has once a newer reader hears from it.
            server = wait_for(lambda: self._server_of(name), f"the service {name}")
            wait_for(self.listen(String, f"{server}/ready", qos.LATCHED).copy, server)
        wait_for(self._clients[name].service_is_ready, f"the service {name}")
        future = self._clients[name].call_async(kind.Request(**fields))
        wait_for(future.done, f"the answer of {name}")
        return future.result()

    def call_async(self, name, request):
        """Call a service that has been called before, and return the future."""
        return self._clients[name].call_async(request)

    def _server_of(self, service):
        for node, namespace in self.node.get_node_names_and_namespaces():
            with suppress(NodeNameNonExistentError):  # it has just left
                served = dict(self.node.get_service_names_and_types_by_node(node, namespace))
                if self.node.resolve_service_name(service) in served:
                    return f"{namespace.rstrip('/')}/{node}"
        return None

    def set_parameter(self, node, name, value):
        request = [Parameter(name, value=value).to_parameter_msg()]
        return self.call(f"{node}/set_parameters", SetParameters, parameters=request).results[0]

    def robot(self, namespace=""):
        return RobotProbe(self, f"/{namespace}/".replace("//", "/"))


class RobotProbe:
    """One controller manager, as a ROS user sees it. Made once state is flowing."""

    def __init__(self, domain, prefix):
        self._domain, self._prefix = domain, prefix
        self._results = domain.listen(DiagnosticStatus, f"{prefix}command_results", qos.COMMANDS)
        self.statuses = domain.listen(DiagnosticStatus, f"{prefix}status", qos.LATCHED)
        self.states = domain.listen(JointState, f"{prefix}joint_states")
        self.commands = domain.listen(JointState, f"{prefix}joint_commands")
        self.poses = domain.listen(PoseStamped, f"{prefix}tcp_pose")
        wait_for(lambda: self.states and self.statuses, f"{prefix}joint_states and status")

    @property
    def status(self):
        return messages.diagnostic_values(self.statuses[-1])

    @property
    def position(self):
        return dict(zip(self.states[-1].name, self.states[-1].position, strict=True))

    @property
    def tcp(self):
        return messages.xyz(wait_for(lambda: self.poses, "tcp_pose")[-1].pose.position)

    def send(self, topic, message):
        """Stamp and publish a command. Returns the values of its answer."""
        stamp = message.header.stamp = self._domain.node.get_clock().now().to_msg()
        self._domain.publish(self._prefix + topic, message)

        def answer():
            answers = map(messages.diagnostic_values, reversed(self._results))
            wanted = f"{stamp.sec}.{stamp.nanosec:09d}"
            return next((values for values in answers if values["stamp"] == wanted), None)

        return wait_for(answer, f"the answer on {topic}")

    def call(self, service, kind=Trigger, **fields):
        return self._domain.call(self._prefix + service, kind, **fields)

    def set(self, name, value):
        return self._domain.set_parameter(f"{self._prefix}controller_manager", name, value)

    def wait_for_status(self, **wanted):
        wait_for(lambda: wanted.items() <= self.status.items(), f"the status {wanted}")

    def wait_for_joints(self, tolerance=0.002, **wanted):
        def there():
            return all(abs(self.position[name] - q) < tolerance for name, q in wanted.items())

        wait_for(there, f"the joints at {wanted}")

    def wait_for_tcp(self, point, tolerance=0.001):
        wait_for(lambda: abs(self.tcp - point).max() < tolerance, f"the TCP at {point}")

    def wait_for_states(self, count):
        """Let the robot run for so many messages, and return them."""
        start = len(self.states)
        wait_for(lambda: len(self.states) >= start + count, f"{count} more states")
        return self.states[start : start + count]
