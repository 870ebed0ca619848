import pytest

from nbhelpers.exercises import esperberto


@pytest.mark.parametrize(
    ("answer", "remark"),
    [
        (..., "Not attempted"),
        (2.996, "Correct"),
        (-2.996, "positive"),
        (8.987, "the sum"),
        (4.322, "bits"),
        (1.0, "too low"),
        (2.9, "three digits"),
        ([2.996], "one number"),
    ],
)
def test_a_check_recognises_common_slips(capsys, answer, remark):
    esperberto.loss_of_three(answer)
    assert remark in capsys.readouterr().out
