"""`ulna ouro train`."""

import shlex
from argparse import Namespace
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from ulna_core.errors import MissingExtra
from ulna_ouro.archive import require_new
from ulna_ouro.measured import measured_ranges
from ulna_ouro.policy import MlpPolicy, Origin, find_policy
from ulna_ouro.subcommands.console import report

UPDATES_PER_CHECKPOINT = 10


@dataclass(frozen=True)
class Trained:
    """The report of a training run."""

    file: str
    origin: Origin


def train(arguments: Namespace) -> None:
    """The output is renewed after each update, so an interrupted run keeps what it has learnt."""
    output = arguments.output or Path(f"{arguments.task}.npz")
    checkpoints = output.parent / f"{output.stem}-checkpoints"
    require_new(output)
    require_new(checkpoints)
    init = find_policy(arguments.init, arguments.task) if arguments.init else None
    ranges = measured_ranges(arguments.sysid, arguments.magnet, arguments.solids)
    try:
        from tqdm import tqdm

        from ulna_ouro.training import STEPS_PER_UPDATE, Trainer
    except ModuleNotFoundError:
        raise MissingExtra("training", "train") from None
    updates = -(-arguments.steps // STEPS_PER_UPDATE)
    trainer = Trainer(arguments.task, ranges, arguments.seed, init, arguments.parallel)
    with closing(trainer), tqdm(total=updates * STEPS_PER_UPDATE, unit="step") as bar:
        for update in range(1, updates + 1):
            trainer.update()
            policy = MlpPolicy(_origin(arguments, trainer.steps), trainer.arrays())
            policy.save(output)
            if update % UPDATES_PER_CHECKPOINT == 0:
                policy.save(checkpoints / f"{trainer.steps}.npz")
            bar.set_postfix(
                reward=trainer.recent("r"),
                metres=trainer.recent("distance_m"),
                success=trainer.recent("is_success"),
                refresh=False,
            )
            bar.update(STEPS_PER_UPDATE)
    score = shlex.join(["ulna", "ouro", "evaluate", arguments.task, "--policy", str(output)])
    report(arguments, Trained(str(output), policy.origin), f"wrote {output}; try `{score}`")


def _origin(arguments: Namespace, steps: int) -> Origin:
    """With the command that ends on these very weights."""
    words = ["ulna", "ouro", "train", arguments.task, "--steps", str(steps)]
    for option in ("seed", "init", "sysid", "magnet", "solids"):
        if (value := getattr(arguments, option)) is not None:
            words += [f"--{option}", str(value)]
    return Origin(arguments.task, shlex.join(words), arguments.seed, steps)
