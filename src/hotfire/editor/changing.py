"""Making an edit, unless its author has not seen what it would change."""

from hotfire.editor import edits, lines
from hotfire.editor.draft import Draft, version_of
from hotfire.editor.files import EditError
from hotfire.editor.forms import Forms


def change(draft: Draft, edit: edits.Edit, revision: str, author: str) -> None:
    if isinstance(edit, edits.WriteFile):
        is_current = edit.version == version_of(draft.files.get(edit.file))
    else:
        is_current = revision == draft.revision
    if not is_current:
        raise EditError("someone has changed the draft or the folder since you last saw it; look again")
    match edit:
        case edits.WriteFile():
            text = None if edit.text is None else lines.retype(draft.text(edit.file), edit.text)
            draft.put(edit.file, text)
        case edits.SettleFile(do="revert file"):
            draft.revert(edit.file)
        case edits.SettleFile():
            draft.overrule(edit.file)
        case edits.Discard():
            for name in draft.edits:
                draft.revert(name)
        case _:
            Forms(draft).carry_out(edit)
    draft.save(author)
