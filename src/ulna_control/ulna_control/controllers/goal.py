"""Going to joint positions, and staying there."""

from ulna_core import Controller, HardwareState, JointCommand, RobotConfig
from ulna_core.geometry import Array


class JointGoal(Controller):
    """Asks for `goal` at once. The limiter makes a ramp of it, and the joint law a smooth move.

    The controllers that build on this one steer some joints, and leave the rest at `goal`.
    """

    def __init__(self, robot: RobotConfig, goal: Array) -> None:
        super().__init__(robot)
        self.goal = goal

    def set_gripper(self, position: float) -> None:
        """Change the gripper's goal, and let the arm go on with what it is doing."""
        self.goal = self.goal.copy()
        self.goal[self.robot.gripper_index] = position

    def standing_goal(self, reference: Array) -> Array:
        """Where each joint should go if the next command does not name it."""
        return self.goal.copy()

    def update(self, state: HardwareState, reference: Array, dt: float) -> JointCommand:
        """Ask for the goal. The limiter shapes the way there."""
        return JointCommand(self.goal)
