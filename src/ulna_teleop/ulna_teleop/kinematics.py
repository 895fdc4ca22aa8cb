"""An arm's kinematics as a product of exponentials, read from its URDF at the home pose."""

from math import hypot

from ulna_core import ConfigError, RobotConfig
from ulna_core.model import Model
from ulna_teleop.vectors import ZERO, Quaternion, Vec, about, add, cross, multiply, rotate, sub, vec

Columns = tuple[Vec, Vec, Vec]


def require_arm(robot: RobotConfig) -> None:
    """Refuse a robot that cannot be split into three joints and a wrist."""
    if robot.tcp is None or robot.wrist is None:
        raise ConfigError(f"teleoperation needs an arm, with `tcp` and `wrist` in {robot.path}")
    if len(robot.arm) not in (5, 6) or any(robot.joints[index].sliding for index in robot.arm):
        names = ", ".join(robot.names[index] for index in robot.arm)
        raise ConfigError(
            f"teleoperation needs an arm of five or six turning joints; {robot.name} has {names}"
        )


class ArmKinematics:
    """Angles are those of `robot.arm`. Each rotation is counted from the home pose.

    The wrist point is taken as fixed to the third joint's link, which is exact if the wrist's
    axes cross there.
    """

    def __init__(self, robot: RobotConfig) -> None:
        require_arm(robot)
        assert robot.wrist is not None
        model, home = Model(robot), robot.home.copy()
        links = {joint.name: joint.child for joint in robot.urdf.joints}
        carrier, tool = model.pose(home, robot.wrist.link), model.pose(home)
        wrist = carrier.position + carrier.rotation @ robot.wrist.offset
        origins = [vec(model.pose(home, links[robot.names[i]]).position) for i in robot.arm[:3]]
        self.home = [float(home[index]) for index in robot.arm]
        self.tool_at_home = tool.quaternion
        self.tool_offset = vec(tool.rotation.T @ (tool.position - wrist))
        """From the wrist point to the TCP, in the TCP's axes."""
        self._axes = [vec(model.jacobian(home)[3:, index]) for index in robot.arm]
        self._origin = origins[0]
        self._links = list(map(sub, [*origins[1:], vec(wrist)], origins))
        self.length = hypot(*self._links[1]) + hypot(*self._links[2])
        """Upper arm and forearm together."""

    def arm(self, q: list[float]) -> tuple[Vec, Columns, Quaternion]:
        """The wrist point, its Jacobian for joints 1 to 3, and the forearm's rotation."""
        axes, links, home = self._axes, self._links, self.home
        first = about(axes[0], q[0] - home[0])
        second = multiply(first, about(axes[1], q[1] - home[1]))
        forearm = multiply(second, about(axes[2], q[2] - home[2]))
        from_third = rotate(forearm, links[2])
        from_second = add(rotate(second, links[1]), from_third)
        from_first = add(rotate(first, links[0]), from_second)
        columns = (
            cross(axes[0], from_first),
            cross(rotate(first, axes[1]), from_second),
            cross(rotate(second, axes[2]), from_third),
        )
        return add(self._origin, from_first), columns, forearm

    def wrist(self, q: list[float]) -> tuple[Quaternion, Columns]:
        """The TCP's rotation and the wrist's axes, were the forearm at home.

        A wrist of two joints has zero for its third axis.
        """
        axes, home = self._axes, self.home
        fourth = about(axes[3], q[3] - home[3])
        turn = multiply(fourth, about(axes[4], q[4] - home[4]))
        last = ZERO
        if len(q) == 6:
            last = rotate(turn, axes[5])
            turn = multiply(turn, about(axes[5], q[5] - home[5]))
        return multiply(turn, self.tool_at_home), (axes[3], rotate(fourth, axes[4]), last)
