from migprobe.explain.view import diagnosis_lines
from tests.support.explaining import diagnosis
from tests.support.pastes import ENGINE, sliced

IDLE_SLICE = sliced(ENGINE, 0, 1, exported_pod="a")
BUSY_SLICE = sliced(ENGINE, 0.9, 1, exported_pod="a")


def shown(answer, verbose=False):
    return "\n".join(each.plain for each in diagnosis_lines(answer, verbose))


def test_routine_notes_and_later_steps_are_left_for_verbose():
    answer = diagnosis(IDLE_SLICE + sliced(ENGINE, 0, 2, "2g.20gb"))
    (fault, note), (first, later) = answer.findings, answer.next
    texts = (fault.message, first, note.message, later)
    assert [each in shown(answer) for each in texts] == [True, True, False, False]
    assert all(each in shown(answer, verbose=True) for each in texts)
    assert note.reason in shown(answer)


def test_a_note_is_shown_if_a_paste_has_nothing_else():
    answer = diagnosis(BUSY_SLICE)
    assert answer.findings[0].message in shown(answer)


def test_lines_that_were_not_understood_are_always_shown():
    assert "What is this?" in shown(diagnosis(BUSY_SLICE + "What is this?"))


def test_a_fix_is_shown_once():
    answer = diagnosis(IDLE_SLICE)
    fault = answer.findings[0]
    other = fault.model_copy(update={"message": "Another device."})
    text = shown(answer.model_copy(update={"findings": [fault, other]}))
    assert [text.count(each) for each in (fault.message, other.message, fault.fix)] == [1, 1, 1]
