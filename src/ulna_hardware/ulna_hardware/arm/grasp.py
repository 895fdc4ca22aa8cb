"""The grasp of a gripper that was still powered when the arm was enabled."""

from ulna_core.geometry import Array

SLACK = 0.02
"""rad. A goal that is no further than this from the jaw holds nothing."""


class InheritedGrasp:
    """A manager starts from where the joints are measured, and a jaw that is sent there lets go.

    So the servo's own goal stands until the jaw is sent open, or sent further in, or is free.
    """

    def __init__(self, gripper: int | None, position: Array, goal: Array) -> None:
        self._gripper, self._contact, self._goal = gripper, position, goal

    def kept(self, command: Array, position: Array) -> Array:
        """Return the command, with the inherited grasp in place of a goal that would let go."""
        index = self._gripper
        if index is None:
            return command
        contact, goal = self._contact[index], self._goal[index]
        if position[index] > goal + SLACK and goal < command[index] < contact + SLACK:
            command = command.copy()
            command[index] = goal
        else:
            self._gripper = None
        return command
