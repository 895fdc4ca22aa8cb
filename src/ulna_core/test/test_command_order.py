import pytest

from ulna_client import Answer, Command
from ulna_core.command_order import CommandOrder, StallWatch


class Bench:
    def __init__(self):
        self.now, self.done, self.refusing = 10.0, [], ()
        self.order = CommandOrder(lambda: self.now)

    def send(self, op, issued):
        def carry_out(command):
            self.done.append(command.op)
            return Answer("refused", "it would fall") if op in self.refusing else Answer("accepted")

        return self.order.execute(Command(op, issued=issued), carry_out)


@pytest.mark.parametrize("op", ["joints", "tcp", "trajectory", "home", "enable", "disable"])
def test_what_moves_the_robot_goes_stale_and_a_stop_never_does(op):
    bench = Bench()
    assert "held up for 8.0 s" in bench.send(op, 2.0).reason
    assert bench.send("stop", 2.0).carried_out and bench.send(op, 9.5).carried_out
    assert bench.done == ["stop", op]


def test_the_last_word_holds_whatever_the_order_of_arrival():
    bench = Bench()
    bench.send("stop", 9.8)
    assert "a later stop" in bench.send("enable", 9.5).reason
    assert bench.send("enable", 9.9).carried_out


def test_an_enable_overtakes_only_a_disable():
    bench = Bench()
    bench.send("enable", 9.8)
    assert bench.send("enable", 9.5).carried_out and bench.send("joints", 9.5).carried_out
    assert "a later enable" in bench.send("disable", 9.5).reason


def test_only_a_disable_issued_after_the_warning_confirms_it():
    bench = Bench()
    bench.refusing = ("disable",)
    assert bench.send("disable", 9.5) == bench.send("disable", 9.6)
    assert bench.done == ["disable"]
    bench.now, bench.refusing = 11.0, ()
    assert bench.send("disable", 10.9).carried_out


def test_a_stall_is_noticed_and_drained():
    watch = StallWatch()
    assert [watch.look(now) for now in (5.0, 5.01, 7.0, 7.05, 7.2)] == [0, 0, 1, 1, 0]
    assert (watch.began, watch.ended) == (5.01, 7.0)
