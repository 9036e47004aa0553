"""Puts the reader's own email addresses and phone numbers back into what was found."""

from collections.abc import Sequence

from engrain_core.foundation.scope import Scope
from engrain_core.recall.scored import Scored
from engrain_core.vault.contacts import Contacts, own_owners
from engrain_core.vault.records import REFERENCE


def with_own_contacts(contacts: Contacts, scope: Scope, found: Sequence[Scored]) -> list[Scored]:
    """A lesson keeps its references for every reader, and so does what others share."""
    owners = own_owners(scope)
    own = [
        n
        for n, each in enumerate(found)
        if REFERENCE.search(each.document.text)
        if not each.artifact and each.document.owner in owners
    ]
    fill = contacts.filler(scope, (found[n].content for n in own))
    filled = list(found)
    for n in own:
        if (text := fill(found[n].content)) != found[n].content:
            filled[n] = found[n]._replace(document=found[n].document._replace(text=text))
    return filled
