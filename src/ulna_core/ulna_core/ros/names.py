"""The ROS name of each kind of command."""

TRIGGERS = (
    {op: op for op in ("home", "hold", "stop", "enable", "disable")}
    | {op: f"sim/{op}" for op in ("reset", "step")}
    | {f"{action}_episode": f"episode/{action}" for action in ("start", "keep", "discard", "undo")}
    | {f"{action}_leader": f"leader/{action}" for action in ("engage", "release")}
)
"""By op, the services of type std_srvs/Trigger."""
