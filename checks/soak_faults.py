"""The faults of both soaks. Each is injected and taken away again, and returns whether Ulna saw it.

A fault gets a rig whose arm is moving. soak.py has a rig in real time, and soak_stepped.py one in
stepped time, with the same methods.
"""

from collections import Counter

LINKS = ("feetech", "ouro_arm")

CUTS_POWER = ("power_cycle", "voltage 1", "alarm")
"""The injections after which a joint may fall."""
WEAKENS = ("load", "voltage")
"""And those under which it may sag."""


def pull_port(rig):
    return _until_fault(rig, ["unplug"], "", ["plug"])


def silent_servo(rig):
    number, name = _servo(rig)
    return _until_fault(rig, [f"silence {number}"], name, ["silence"])


def bus_noise(rig):
    return _until_counted(rig, ("loss", "corrupt"), 0.02, "replies_missed")


def power_cycle(rig):
    return _until_fault(rig, ["power_cycle"], "", [])


def power_cut(rig):
    return _until_fault(rig, ["voltage 1"], "", ["voltage 7.4"])


def low_supply(rig):
    return _until_fault(rig, ["voltage 4.1"], " V", ["voltage 7.4"])


def heat(rig):
    number, name = _servo(rig)
    hot, cool = f"temperature {number} 68", f"temperature {number} 30"
    return _until_fault(rig, [hot], f"{name} is at 68", [cool])


def cut_out(rig):
    number, _ = _servo(rig)
    return _until_fault(rig, [f"alarm {number} 8"], f"[{number}] cut out", [f"alarm {number} 0"])


def load(rig):
    """Ulna sees 200 g as effort at the shoulder or the elbow."""
    rig.rest()
    before = rig.state().effort
    rig.inject("load 0.2")
    seen = rig.until(lambda: max(abs(rig.state().effort[i] - before[i]) for i in (1, 2)) > 0.1)
    rig.linger()
    rig.inject("load 0")
    return seen


def obstacle(rig):
    rig.rest()
    here = rig.state().q[0]
    rig.inject("block shoulder_pan")
    rig.move_to({"shoulder_pan": here - 1 if here > 0 else here + 1})
    seen = rig.until(lambda: "shoulder_pan has stalled" in rig.status().fault)
    rig.inject("free")
    return seen


def stall(rig):
    """The control loop gets no turn, as when a laptop sleeps. The states show the gap."""
    seconds = rig.random.choice((0.1, 0.25, 0.5, 1.5))
    rig.commands.longest_gap = 0.0
    rig.stall(seconds)
    return rig.until(lambda: rig.commands.longest_gap > 0.8 * seconds)


def full_disk(rig):
    """No file may grow, which the recorder meets as it would a full disk."""
    rig.limit_files(True)
    try:
        return rig.until(lambda: "cannot write" in rig.episode().error)
    finally:
        rig.limit_files(False)


def drop_radio(rig):
    return _until_fault(rig, ["radio_loss 1"], "", ["radio_loss 0"])


def weak_radio(rig):
    return _until_counted(rig, ("radio_loss",), 0.2, "state_loss")


def board_reset(rig):
    return _until_fault(rig, ["reboot 0.1"], "", [])


def kill_host(rig):
    """The next host finds the servos holding, and does not take that for an enable."""
    rig.restart()
    return rig.until(lambda: rig.status().powered and not rig.status().can_command)


def faults_of(link):
    servos = [silent_servo, bus_noise, power_cycle, power_cut, low_supply, heat, cut_out]
    radio = [drop_radio, weak_radio, board_reset] if link == "ouro_arm" else []
    return [pull_port, *servos, load, obstacle, stall, full_disk, kill_host, *radio]


class Tally:
    """How often each kind of fault was injected, and how often it was seen."""

    def __init__(self, faults):
        self.injected = Counter({fault.__name__: 0 for fault in faults})
        self.seen = Counter()

    def inject(self, fault, rig):
        self.injected[fault.__name__] += 1
        self.seen[fault.__name__] += bool(fault(rig))

    def broken(self):
        return [
            f"{name} was injected {count} times, and seen {self.seen[name]} times"
            for name, count in self.injected.items()
            if not 0 < count == self.seen[name]
        ]

    def __str__(self):
        kinds = ", ".join(f"{name} {count}" for name, count in self.injected.items())
        return f"{self.injected.total()} faults, {self.seen.total()} seen: {kinds}"


def _servo(rig):
    index = rig.random.randrange(5)
    return index + 1, rig.robot.names[index]


def _until_fault(rig, lines, words, cure):
    sound = not rig.status().fault
    for line in lines:
        rig.inject(line)
    seen = rig.until(lambda: (fault := rig.status().fault) and words in fault)
    rig.linger()
    for line in cure:
        rig.inject(line)
    return sound and seen


def _until_counted(rig, names, share, key):
    before = rig.counter(key)
    for name in names:
        rig.inject(f"{name} {share}")
    seen = rig.until(lambda: rig.counter(key) > before)
    rig.linger()
    for name in names:
        rig.inject(f"{name} 0")
    return seen
