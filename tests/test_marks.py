import pytest

from tests.support import services
from tests.support.marks import starts_a_program


def directly():
    return services.alertmanager()


def through_an_import():
    from evals.shop.stage import running

    return lambda: running()


def only_waits():
    return services.wait_for(lambda: True, "nothing")


@pytest.mark.parametrize(
    ("function", "starts"),
    [(directly, True), (through_an_import, True), (only_waits, False)],
)
def test_code_that_leads_to_a_program_is_told_from_code_that_does_not(function, starts):
    assert starts_a_program(function) == starts


@pytest.mark.parametrize(("function", "is_marked"), [(services.prometheus, True), (only_waits, False)])
def test_a_parameter_that_would_start_a_server_marks_its_test(request, function, is_marked):
    assert bool(request.node.get_closest_marker("server")) == is_marked
