import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roomprint.batch.condition import Condition
from roomprint.batch.formats import Schema
from roomprint.corpora.item import Item
from roomprint.errors import UsageError
from roomprint.estimation.result import Analysis

ROW = Analysis(
    snr_db=30.0, t60_s=[None, None, 0.5, *[None] * 4], flags=["clipped"], heads={"size": 3.0, "kind": "hall"}
)
ITEM = Item("a.wav", columns={"speaker": "007", "votes": "2,5", "done": "TRUE", "snr_db": "1"})
SCHEMA = Schema(Analysis(heads={"size": None, "kind": None}), text_entries=["heads_kind"])


@pytest.mark.parametrize(
    ("text", "is_met"),
    [
        ("snr_db > 25 and t60_s_500 <= 0.5", True),
        (" 20 < snr_db < 30", False),
        ("status == 'ok' and 'clipped' in flags and 'dry' not in flags", True),
        ("speaker == '007' and Speaker == 7 and votes > 2.4 and done == true", True),
        ("speaker in ('7', '8')", False),
        ("snr_db - input_snr_db == 29", True),
        ("heads_kind == 'hall' and heads_size * -2 + 6 == 0", True),
        ("sti == null and snr_db is not None", True),
        ("sti < 1 or not sti < 1", False),
        ("snr_db / 0 > 1", False),
    ],
)
def test_known_answers(text, is_met):
    assert Condition(text, SCHEMA, ITEM.columns)(ROW, ITEM) is is_met


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("snr > 25", "did you mean snr_db"),
        ("t60_s > 1", "t60_s_"),
        ("status == ok", "quotation marks"),
        ("'supressed' not in flags", "never holds 'supressed', only .* suppressed"),
        ("status not in ['error', 'nospeech']", "never holds 'nospeech'"),
        ("status > 3", "where a number is needed"),
        ("snr_db = 3", "cannot be read"),
        ("", "cannot be read"),
        ("snr_db", "no comparison"),
        ("snr_db > 1 & sti > 1", "join parts by and"),
        ("open('made', 'w') == 1", "is not a key"),
        ("status.upper == 'OK'", "is not a key"),
        ("9 ** 9 ** 9 > 1", "is not a key"),
        ("'a' * 999 == status", "is needed"),
        ("not " * 2000 + "sti > 1", "cannot be read"),
    ],
    ids=lambda text: text[:24],
)
def test_what_is_no_condition_is_refused_before_any_row(text, cause):
    with pytest.raises(UsageError, match=cause):
        Condition(text, SCHEMA)


COMPARISONS = st.builds(
    "{} {} {}".format,
    st.sampled_from(["snr_db", "sti", "snr_db - sti"]),
    st.sampled_from(["<", "<=", ">", ">=", "==", "!="]),
    st.sampled_from(["0", "1", "sti"]),
)
CONDITIONS = st.recursive(
    COMPARISONS,
    lambda parts: (
        st.builds("not ({})".format, parts)
        | st.builds("({}) {} ({})".format, parts, st.sampled_from(["and", "or"]), parts)
    ),
    max_leaves=5,
)


@given(CONDITIONS)
def test_nulls_behave_as_in_sqlite(text):
    condition, database = Condition(text, SCHEMA), sqlite3.connect(":memory:")
    for snr_db, sti in [(a, b) for a in (None, 0.0, 1.0) for b in (None, 0.0, 1.0)]:
        found = database.execute(f"select 1 from (select ? as snr_db, ? as sti) where {text}", (snr_db, sti))
        assert condition(Analysis(snr_db=snr_db, sti=sti), ITEM) == bool(found.fetchall())
    database.close()
