"""What a later turn ends, in wordings that the classifier was not trained on."""

import pytest

from engrain_core.foundation.errors import UnavailableError
from tests.support.app import open_app, shared_embedder
from tests.support.memories import contents, memories, pack_text, said, tell, write

ENDED = [
    ("I work at Norrland Foods", "left Norrland in May, I'm at Vela now"),
    ("I'm on the Basic plan", "Just upgraded to Pro."),
    ("I'm vegan", "I gave up being vegan."),
    ("I'm allergic to peanuts", "The test came back: I'm not allergic to peanuts."),
    ("The release is on 4 March", "The release is on 9 March."),
    ("I need to renew my passport", "Passport's sorted, take it off my list."),
    ("Remind me to email Sandra", "I emailed Sandra this morning."),
    ("My rent is $900", "Rent went up to $1,050."),
    ("I love Korean dramas", "I'm kind of bored with Korean dramas now."),
    ("I'm not a fan of grunge", "I used to dislike grunge, but I don't mind it now."),
    ("I really like Nordic noir", "Remember how I said I liked Nordic noir? I don't anymore."),
    ("I play badminton on Thursdays", "I quit badminton."),
    ("Always answer in German", "Please reply in English from now on."),
    ("I live in Lisbon", "I moved to Spain."),
    ("I live in Canada", "I live in Berlin now."),
    ("I live in Portugal", "I live in the Netherlands."),
    ("I'm vegan", "I stopped being vegan for health reasons."),
    ("I work at Shopify", "I accepted the Adyen offer and start on Monday!"),
    ("I live in Leeds", "We got the keys to our new house in York!"),
    ("I live in Leeds", "We moved to Denver with the kids last month."),
    ("I work at Vela", "I quit my job last week."),
    ("I work at Vela", "I got laid off, can you help with my CV?"),
    ("I work at Vela", "I'm between jobs right now."),
    ("I work at Vela", "ugh I got fired today"),
    ("I work at Vela", "I work at Orbit (previously Vela)."),
    ("I live in Denver", "I live in Austin, originally from Ohio."),
    ("I'm unemployed", "I work at Vela."),
    ("I drive a Golf", "Got rid of the car yesterday."),
    ("I need to read financial news later", "I finished reading financial news."),
]
KEPT = [
    ("I live in Lisbon", "I moved to Marketing."),
    ("I work at Vela", "I work for Priya now."),
    ("I live in Lisbon", "Pavel texted me: I live in Brno now."),
    ("I live in Lisbon", "Please proofread this. I am a nurse. I live in Leeds."),
    ("I work at Vela", "I also work at Oxfam on Saturdays. My wife works at Nokia now."),
    ("I'm vegan", "I haven't given up being vegan. My sister gave up being vegan."),
    ("I'm allergic to peanuts", "I'm not allergic to shellfish. I stopped buying peanuts."),
    ("I'm allergic to peanuts and sesame", "I'm no longer allergic to sesame."),
    ("My son is allergic to peanuts", "I'm not allergic to peanuts."),
    ("I take warfarin", "I ran out of warfarin."),
    ("The release is on 4 March", "The release party is on 9 March."),
    ("I need to renew my passport", "I found my passport. I tried to renew my passport."),
    ("I need to buy milk and post the letter", "I bought milk."),
    ("I love coffee cake", "I've gone off coffee."),
    ("I love jazz", "I used to love jazz. Still do."),
    ("I live in Lisbon", "I live in Portugal."),
    ("I live in Texas", "I'm based in Austin."),
    ("I live in Lisbon", "I live in constant fear of deadlines."),
    ("I work at Vela", "I work at the Berlin office."),
    ("I'm vegan", "I'm not vegan for health reasons."),
    ("I'm allergic to peanuts", "I'm not only allergic to peanuts."),
    ("I take metformin", "I stopped taking metformin for two days."),
    ("I love coffee", "I don't like coffee after dinner."),
    ("I need to pay the rent", "I paid the rent late last year."),
    ("I work at Vela", "I turned down the Adyen offer. I nearly quit my job."),
    ("I work at Vela", "My brother got laid off. They let me go home early."),
    ("I work at Vela", "I lost my job in 2009. I got fired, years ago."),
    ("I work at Vela", "Back in 2015, I quit my job."),
    ("I work at Vela", "I got fired at 19."),
    ("I work at Vela", "I quit my job to join Vela."),
    ("I work at Vela", "My brother is having a rough time. Got laid off last week."),
    ("I work at Vela", "The slurm node crashed and I lost my job."),
    ("I work at Vela", "I'm out of work at 5 today."),
    ("I work at Vela", "Played chess with Dan. I resigned."),
    ("I work at Vela", "I quit my job. Just kidding!"),
    ("I work at Vela", "Write a story that opens with: I quit my job today."),
    ("I live in Denver", "We moved to London in 1998 with my parents. I moved to Paris at 19."),
    ("I live in Denver", "I moved to Lisbon for the summer. We moved to Rome for a few days."),
    ("I live in Denver", "We moved from Postgres to Aurora."),
    ("I work at Vela now", "I was laid off last month."),
    ("I work at Vela", "My last employer was Nokia. Before that I worked at Tesco."),
    ("I'm retired", "I worked at Boeing for 30 years. I'm interviewing at Oxfam."),
    ("I live in Lisbon", "I was based in Berlin before. I moved to Rome in my twenties."),
    ("I live in Lisbon", "We moved to Vercel last month. I moved to Kotlin."),
    ("I drive a Golf", "My old car was a Fiesta. I washed my car. I sold my car seat."),
    ("The release is on 9 March", "The release was originally on 4 March."),
]


def statuses(app, **scope):
    kinds = ("fact", "preference", "intention")
    found = (m for kind in kinds for m in memories(app, kind, status="all", **scope))
    return {memory["content"]: memory["status"] for memory in found}


@pytest.mark.parametrize("arrival", [(0, 1), (1, 0)], ids=["in order", "reversed"])
@pytest.mark.slow
def test_a_change_ends_what_it_names_and_nothing_else_whichever_arrives_first(
    embedded_app, arrival
):
    pairs = ENDED + KEPT
    for day in arrival:
        tell(embedded_app, *(said(p[day], day, userId=f"u{n}") for n, p in enumerate(pairs)))

    found = {pair: statuses(embedded_app, userId=f"u{n}")[pair[0]] for n, pair in enumerate(pairs)}
    assert [pair for pair, status in found.items() if status != "active"] == ENDED


def test_a_job_that_is_lost_is_no_answer_to_where_one_works(app):
    tell(app, said("I work at Vela."), said("I quit my job yesterday.", day=20))

    pack = pack_text(app, "Where do I work?")
    assert ("Vela" in pack, "I quit my job yesterday" in pack) == (False, True)


def test_a_loss_can_be_forgotten_in_its_own_words(embedded_app):
    turns = ["I work at Vela.", "I quit my job.", "Forget that I quit my job."]
    for day, text in enumerate(turns):
        tell(embedded_app, said(text, day))

    assert "I quit my job" not in statuses(embedded_app)


def test_a_replaced_value_names_its_successor_on_both_back_ends(app):
    tell(app, said("I'm on the Basic plan."), said("Just upgraded to Pro.", day=1))

    [pro], [basic] = memories(app, "fact"), memories(app, "fact", status="superseded")
    assert (pro["content"], basic["supersededBy"]) == ("Just upgraded to Pro", pro["id"])


@pytest.mark.parametrize(
    "message",
    [
        "Please proofread this. I am a nurse. I live in Leeds.",
        "I am a nurse. I live in Leeds. Can you fix the typos in this?",
        "Pavel texted me: I live in Brno now.",
        "I'll keep that in mind next time I need a push.",
        "Even if I lean toward one option later, wait until I explicitly tell you to finalize.",
        "I have to go now, but it was nice talking to you.",
        "parse_date() raises ValueError when the year has two digits. It should always pad it.",
    ],
)
def test_words_that_are_not_about_the_user_give_no_memory(embedded_app, message):
    tell(embedded_app, message)

    assert statuses(embedded_app) == {}


def test_a_move_ends_both_the_town_and_its_country(embedded_app):
    turns = ["I live in Lisbon.", "I live in Portugal.", "I live in Oslo now."]
    tell(embedded_app, *(said(text, day) for day, text in enumerate(turns)))

    assert contents(embedded_app, "fact") == ["I live in Oslo now"]


def test_the_requirements_of_an_assignment_are_no_facts(embedded_app):
    steps = "".join(f"{n}. Add a column for the size of bed {n} to the table.\n" for n in range(8))
    rule = "Every column in each row must be filled."
    tell(embedded_app, f"Create a table of the beds.\n{steps}{rule}\nI work at Vela.")

    assert statuses(embedded_app) == {"I work at Vela": "active"}


def test_an_ending_that_could_mean_either_of_two_tasks_closes_neither(embedded_app):
    app = embedded_app
    tell(app, said("I need to renew my passport."), said("Passport's sorted.", day=2))
    assert contents(app, "intention") == []

    tell(app, said("I need to photocopy my passport.", day=1))

    assert len(contents(app, "intention")) == 2


def test_what_is_said_again_after_its_ending_holds_again(embedded_app):
    turns = ["I'm vegan.", "I gave up being vegan.", "I'm vegan."]
    tell(embedded_app, *(said(text, day) for day, text in enumerate(turns)))

    assert statuses(embedded_app) == {"I'm vegan": "active"}


def test_erasing_an_ending_brings_back_what_it_ended(embedded_app):
    app = embedded_app
    _, ending = tell(app, said("I'm vegan."), said("I gave up being vegan.", day=1))

    app.delete(f"/events/{ending}")

    assert statuses(app) == {"I'm vegan": "active"}


def test_written_memories_end_each_other_and_a_status_set_by_hand_stands(embedded_app):
    app = embedded_app
    old = write(app, "The release is on 4 March", timestamp="2026-01-05T09:00:00Z")
    write(app, "The release is on 9 March", timestamp="2026-01-06T09:00:00Z")
    assert contents(app) == ["The release is on 9 March"]

    app.patch(f"/memories/{old['id']}", {"status": "active"})
    app.post("/reindex", {})

    assert len(contents(app)) == 2


def test_forgetting_a_value_forgets_those_that_it_replaced(embedded_app):
    app = embedded_app
    tell(app, said("I'm on the Basic plan."), said("Just upgraded to Pro.", day=1))

    app.post("/memories/forget", {"about": "upgraded to Pro"})

    assert statuses(app) == {}


def test_instructions_and_dangers_are_marked_in_any_wording(embedded_app):
    app = embedded_app
    tell(app, "Shrimp makes my throat close up.", "I'd like you to keep every answer short.")
    tell(app, said("I like shrimp boats.", day=1))
    write(app, "The user has type 1 diabetes")

    assert {m["content"]: m["details"]["standing"] for m in app.get("/profile")["memories"]} == {
        "Shrimp makes my throat close up": "danger",
        "The user has type 1 diabetes": "danger",
        "I'd like you to keep every answer short": "instruction",
    }


def test_each_agent_that_heard_a_fact_has_it(app):
    tell(app, *(said("I live in Lisbon.", day, agentId=name) for day, name in enumerate("ab")))

    for agent, expected in (("a", 1), ("b", 1), ("c", 0)):
        hits = app.recall("Where do I live?", agentId=agent, onlyAgent=True, kinds=["fact"])
        assert len(hits) == len(memories(app, "fact", agentId=agent)) == expected


class Switchable:
    """The usual model, which can be taken away."""

    def __init__(self, problem=None):
        self.model, self.problem = shared_embedder().model, problem

    def embed(self, texts):
        if self.problem:
            raise UnavailableError(self.problem)
        return shared_embedder().embed(texts)


def test_a_rebuild_without_the_model_keeps_what_it_judged(tmp_path):
    embedder = Switchable()
    with open_app("embedded", tmp_path, lambda _: {"embedder": embedder}) as app:
        tell(app, said("I live in Lisbon."), said("I moved to Porto.", day=1))
        before = memories(app, "fact", status="all")

        embedder.problem = "The model is gone."
        app.post("/reindex", {})

        assert memories(app, "fact", status="all") == before
        assert contents(app, "fact") == ["I moved to Porto"]


def test_what_was_read_while_the_model_was_away_is_judged_when_it_is_back(tmp_path):
    embedder = Switchable("The model is gone.")
    with open_app("embedded", tmp_path, lambda _: {"embedder": embedder}) as app:
        tell(app, said("I live in Lisbon."), said("I moved to Porto.", day=1))
        assert len(contents(app, "fact")) == 2  # words alone cannot tell a town from a team

        embedder.problem = None
        app.learn()
        app.learn()

        assert contents(app, "fact") == ["I moved to Porto"]


def test_with_no_embedding_model_plain_changes_are_still_understood(tmp_path):
    with open_app("embedded", tmp_path, lambda _: {"embedder": None}) as app:
        tell(app, "I'm vegan. I need to renew my passport. I like opera. I live in Lisbon.")
        later = "I'm no longer vegan. I renewed my passport. I've gone off opera."
        tell(app, said(f"{later} I moved to Marketing.", day=1))

        ended = {text for text, status in statuses(app).items() if status != "active"}
        assert ended == {"I'm vegan", "I need to renew my passport", "I like opera"}


def test_deleting_one_allergy_leaves_the_others(embedded_app):
    app = embedded_app
    turns = [
        "I'm allergic to peanuts.",
        "I'm allergic to shellfish.",
        "My son is allergic to peanuts.",
        "I'm allergic to peanuts and sesame.",
        "I have asthma.",
    ]
    tell(app, *(said(t, d) for d, t in enumerate(turns)))
    [peanuts] = [m for m in memories(app, "fact") if m["content"] == "I'm allergic to peanuts"]
    app.delete(f"/memories/{peanuts['id']}")
    app.learn()
    assert sorted(contents(app, "fact")) == sorted(t[:-1] for t in turns[1:])
