"""What `ulna status` prints."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ulna_client.observer import Observer, Which
from ulna_client.protocol import encode
from ulna_client.records import Description, Episode, State, Status


@dataclass(frozen=True)
class Report:
    """One robot's status and state, as `ulna status` shows them."""

    robot: Description
    status: Status
    state: State | None
    problem: str
    episode: Episode | None

    @classmethod
    def of(cls, client: Observer, which: Which) -> "Report":
        """A robot that gives no state still has a status, which says why."""
        link = client.connection(which, timeout=client.timeout)
        status = client.status(which, timeout=0)
        state = client.latest(which) if link.streaming else None
        return cls(client.description(which), status, state, link.detail, client.episode(which))

    def fields(self) -> dict[str, Any]:
        """Return the report as `ulna status --json` prints it."""
        robot, state = self.robot, self.state
        return self.status.as_json() | {
            "namespace": robot.namespace,
            "joints": state and dict(zip(robot.joint_names, state.q, strict=True)),
            "tcp": state and state.tcp,
            "target": state and state.target,
            "age": state and state.age,
            "problem": self.problem,
            "episode": self.episode and vars(self.episode),
        }

    def __str__(self) -> str:
        robot, status, state = self.robot, self.status, self.state
        where = f" in /{robot.namespace}" if robot.namespace else ""
        kind = "simulated" if robot.simulated else "hardware"
        owned = "{} by {}" if status.source == "override" else "{}; {} has taken over"
        rows = {
            "mode": status.mode,
            "other modes": " ".join(mode for mode in robot.modes if mode != status.mode),
            "source": owned.format(status.source, status.owner) if status.owner else status.source,
            "fault": status.fault,
            "blocked": status.blocked,
            "near": describe_contact(status),
            "last refusal": status.last_refusal,
            "no state": self.problem,
            "estimated": ",".join(status.estimated),
            "episode": describe_episode(self.episode),
        }
        if state and state.tcp:
            point = " ".join(f"{value: .4f}" for value in state.tcp)
            rows["tcp"] = f"{point} m, {(state.tcp_error or 0) * 1e3:.1f} mm from its target"
        lines = [(key, text) for key, text in rows.items() if text]
        for index, name in enumerate(robot.joint_names if state else ()):
            assert state is not None
            lines.append((name, f"{state.q[index]: .4f} {'m' if robot.sliding[index] else 'rad'}"))
        width = max(len(key) for key, _ in lines)
        body = (f"  {key:<{width}}  {text}" for key, text in lines)
        return "\n".join(map(printable, (f"{robot.name}{where} ({kind}): {status.phase}", *body)))


def printable(text: str) -> str:
    """Return `text` with its control characters spelt out, so that a terminal obeys none."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def describe_contact(status: Status) -> str:
    """Return the near contact in words, or "" if there is none."""
    if status.contact is None:
        return ""
    return "{} and {}, {:.1f} mm".format(*status.contact.bodies, status.contact.distance * 1e3)


def describe_episode(episode: Episode | None) -> str:
    """Return what the recorder is doing in words, or "" if there is none."""
    if episode is None:
        return ""
    doing = f"recording episode {episode.number}" if episode.recording else "not recording"
    task = f", task: {episode.task}" if episode.task else ""
    return (
        f"cannot record: {episode.error}"
        if episode.error
        else f"{doing}, {episode.kept} kept{task}"
    )


def as_json(reports: Sequence[Report]) -> str:
    """The first robot's fields, and under `robots` those of each."""
    fields = [report.fields() for report in reports]
    return json.dumps(json.loads(encode(fields[0] | {"version": 1, "robots": fields})), indent=2)
