import pytest

from deixis.inference import Conversation
from tests.fakes.talks import LEFT, MIDDLE, RIGHT, ROW_PX, squares_model, table, x_of


@pytest.fixture(scope="module")
def model():
    return squares_model()


def last_answer(model, xs_px, replies, **options):
    conversation, image = Conversation(model, **options), table(xs_px)
    return [conversation.predict(image, text) for text in ("the square", *replies)][-1]


@pytest.mark.parametrize(
    ("xs_px", "replies", "decision", "x_px"),
    [
        ((LEFT, RIGHT), ["yes"], "act", LEFT),
        ((LEFT, RIGHT), ["No, the other one."], "act", RIGHT),
        ((LEFT, RIGHT), ["the one on my left"], "act", RIGHT),
        ((LEFT, RIGHT), ["nice weather", "right"], "act", RIGHT),
        ((LEFT, RIGHT), ["that one"], "ask", LEFT),
        ((LEFT, RIGHT), ["never mind"], "none", LEFT),
        ((LEFT, RIGHT), ["neither"], "absent", LEFT),
        ((LEFT, MIDDLE, RIGHT), ["no"], "ask", MIDDLE),
        ((LEFT, MIDDLE, RIGHT), ["no", "the left one"], "act", MIDDLE),
        ((LEFT, MIDDLE, RIGHT), ["the second from the right"], "act", MIDDLE),
        ((LEFT, MIDDLE, RIGHT), ["no", "give me the square"], "ask", LEFT),
    ],
)
def test_replies(model, xs_px, replies, decision, x_px):
    answer = last_answer(model, xs_px, replies)
    assert (answer.decision, x_of(answer.box)) == (decision, x_px)
    assert bool(answer.question) == (decision == "ask")


def test_a_gesture_chooses_among_the_same_objects(model):
    conversation = Conversation(model)
    conversation.predict(table(), "the square")
    answer = conversation.predict(table(), "no, this one", gaze=(RIGHT, ROW_PX))
    assert (answer.decision, x_of(answer.box)) == ("act", RIGHT)
    assert answer.draw().size == (160, 120)


def test_a_late_yes_is_no_reply(model):
    assert last_answer(model, (LEFT, RIGHT), ["yes"], reply_s=0).decision == "none"
