import json
import math

import pytest

pytest.importorskip("hypothesis")

from hypothesis import given
from hypothesis import strategies as st

from ulna_client.protocol import OPS, Command, Malformed, encode, parse_command

NUMBER = st.floats(-1e9, 1e9)
TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=12)
GOOD = {
    **dict.fromkeys(("value", "speed"), NUMBER),
    "via": st.lists(NUMBER, min_size=3, max_size=3),
    **dict.fromkeys(("name", "link", "task"), TEXT),
    **dict.fromkeys(("position", "force", "torque"), st.lists(NUMBER, min_size=3, max_size=3)),
    **dict.fromkeys(("natural_frequency", "damping_ratio"), NUMBER),
    "orientation": st.lists(NUMBER, min_size=4, max_size=4),
    "joints": st.dictionaries(TEXT, NUMBER, min_size=1, max_size=6),
    "names": st.lists(TEXT, min_size=2, max_size=2),
    "times": st.lists(st.floats(0, 100), min_size=3, max_size=3),
    "points": st.lists(st.lists(NUMBER, min_size=2, max_size=2), min_size=3, max_size=3),
    "paused": st.booleans(),
    "seed": st.integers(0, 2**53 - 1),
    "max_age": st.floats(0, 100),
}
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)
COMMANDS = st.sampled_from(sorted(OPS)).flatmap(
    lambda op: st.fixed_dictionaries(
        {"op": st.just(op), "id": st.integers(0, 2**53 - 1), "robot": st.integers(0, 3)}
        | {key: GOOD[key] for keys in OPS[op] for key in keys}
    )
)


@given(COMMANDS)
def test_a_command_survives_the_wire(fields):
    assert parse_command(Command(**fields).encode()) == Command(**fields)


def refused_or_fit_for_ros(text):
    try:
        command = parse_command(text)
    except Malformed as error:
        assert 0 < len(str(error)) < 400
        return
    json.dumps(vars(command), allow_nan=False, ensure_ascii=False).encode()
    assert parse_command(command.encode()) == command


@given(st.text() | st.binary() | ANY_JSON.map(json.dumps))
def test_noise_is_refused_with_a_reason(text):
    with pytest.raises(Malformed, match=r"\w"):
        parse_command(text)


@given(COMMANDS, st.data())
def test_any_value_in_any_field_is_refused_or_harmless(fields, data):
    fields[data.draw(st.sampled_from(sorted(fields)))] = data.draw(ANY_JSON)
    refused_or_fit_for_ros(json.dumps(fields))


@given(COMMANDS, st.data())
def test_a_damaged_message_is_refused_or_harmless(fields, data):
    text = json.dumps(fields)
    cut = data.draw(st.integers(0, len(text) - 1))
    refused_or_fit_for_ros(text[:cut] + data.draw(st.text(max_size=2)) + text[cut + 1 :])


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('{"op":"tcp","position":[0,NaN,0]}', "finite"),
        ('{"op":"tcp","position":[0,1e999,0]}', "finite"),
        ('{"op":"tcp","position":[0,true,0]}', "finite"),
        ('{"op":"tcp","position":[0,1' + "0" * 400 + ",0]}", "finite"),
        ('{"op":"tcp","position":[0,0]}', "list of 3"),
        ('{"op":"tcp"}', "needs position"),
        ('{"op":"home","robto":1}', "no field 'robto'"),
        ('{"op":"home","op":"stop"}', "twice"),
        ('{"op":"home","robot":-1}', "whole number"),
        ('{"op":"mode","name":"\\ud800"}', "Unicode"),
        ('{"op":"gains"}', "needs natural_frequency or"),
        ('{"op":"trajectory","names":["a"],"times":[1,2],"points":[[0]]}', "one time for each"),
        ('{"op":"trajectory","names":["a"],"times":[1],"points":[[0,0]]}', "one position for"),
        ('{"op":"trajectory","names":["a"],"times":[1e12],"points":[[0]]}', "seconds"),
        ("[" * 100_000, "not valid JSON"),
    ],
    ids=lambda value: value[:40],
)
def test_the_reason_names_the_mistake(text, reason):
    with pytest.raises(Malformed, match=reason):
        parse_command(text)


def test_a_refusal_keeps_the_id():
    with pytest.raises(Malformed) as caught:
        parse_command('{"id":7,"op":"dance"}')
    assert caught.value.id == 7


def test_what_is_not_finite_is_sent_as_null():
    assert encode({"limits": [-math.inf, 1.5, math.nan]}) == '{"limits":[null,1.5,null]}'
