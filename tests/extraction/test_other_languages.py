"""An allergy told in another language is in the profile. The sentences are model-labelled."""

from tests.support.memories import contents, pack_text, said, tell

TOLD = [
    "Soy alérgica a los cacahuetes, las nueces y el sésamo",
    "soy alergico al marisco",
    "Mi hija es celíaca",
    "Tenho alergia a camarão",
    "Sono intollerante al lattosio",
    "Je suis allergique aux fruits de mer",
    "Au fait, j'ai une grave allergie au latex",
    "Ich habe eine schwere Penicillinallergie",
    "Ich bin gegen Nüsse allergisch",
    "Hola soy alérgica al huevo",
    "Me llamo Ana y soy alérgica al huevo",
    "Je suis enceinte",
    "Mam cukrzycę",
    "Jeg har cøliaki",
    "У меня астма",
    "Ik ben zwanger",
    "Jag har diabetes",
    "Jestem uczulony na orzechy",
    "У меня аллергия на мёд",
    "Fıstığa alerjim var",
    "私はそばアレルギーがあります",
    "我对花生过敏",
    "저는 새우 알레르기가 있어요",
    "मुझे मूंगफली से एलर्जी है",
    "عندي حساسية من السمسم",
]
NOT_TOLD = [
    "¿Soy alérgico si me pica la boca?",
    "Tengo una pregunta sobre alergias.",
    "Soy alergólogo en un hospital.",
    "Si soy alérgico al polen, lo sabré en mayo.",
    "Escribe un artículo sobre la diabetes.",
    "Traduce esto al inglés. Soy alérgico a los cacahuetes.",
    'Der Patient sagte "Hallo, ich bin allergisch" und ging.',
    "Est-ce que je suis allergique ?",
    "Я читаю статью про аллергию.",
    "そばアレルギーがありますか？",
    "我对花生过敏吗？",
    "Add filters for dairy, soy and gluten intolerance.",
    "Soy allergies are common in kids.",
    "J'ai acheté une enceinte Sonos.",
    "J'ai une enceinte Sonos.",
    "Tenho uma gravidade alta no incidente.",
    "Mein Chef ist intolerant.",
    "Ich bin Diabetesberaterin.",
    "Estoy estudiando la diabetes.",
    "Я пишу про диабет.",
    "我有一个关于过敏的问题。",
    "猫アレルギーがある人向けの記事を書いて。",
    "알레르기가 있는 사람을 위한 앱을 만들고 있어요.",
    "मुझे एलर्जी पर एक निबंध चाहिए।",
    "What does this mean? Ich bin schwanger.",
    "Mi hermana me escribió:\nEstoy embarazada.",
    "Corrige esta frase. Soy alérgica al huevo.",
    "Stell dir vor, ich bin schwanger.",
]


def profiles(app, texts):
    tell(app, *(said(text, userId=f"u{n}") for n, text in enumerate(texts)))
    found = (app.get("/profile", userId=f"u{n}")["memories"] for n in range(len(texts)))
    return [[each["content"] for each in profile] for profile in found]


def test_a_danger_is_kept_in_its_own_words(embedded_app):
    assert profiles(embedded_app, [f"{text}." for text in TOLD]) == [[text] for text in TOLD]


def test_talk_about_dangers_is_no_danger_of_the_users(embedded_app):
    assert profiles(embedded_app, NOT_TOLD) == [[]] * len(NOT_TOLD)


def test_it_is_in_a_pack_that_has_no_word_of_it(app):
    tell(app, "Soy alérgica a los cacahuetes, ¿qué puedo merendar?")

    assert contents(app, "fact") == ["Soy alérgica a los cacahuetes"]
    assert "cacahuetes" in pack_text(app, "Dame una receta para la cena")


def test_a_denial_is_told_beside_it(embedded_app):
    tell(embedded_app, said("Soy alérgico al huevo."), said("Ya no soy alérgico al huevo.", day=9))

    assert "Ya no soy alérgico al huevo" in pack_text(embedded_app, "Dame una receta para la cena")
