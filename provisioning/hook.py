"""`crystalline prompt system`, the session-start hook: its command line and each harness's envelope."""

import json
import os
import sys

from provisioning.harnesses.known import HARNESSES

FORMATS = ("text", "json", *HARNESSES)


def fast_path(arguments: list[str]) -> bool:
    """Answer the command lines that `install` writes, without click. False leaves the line to it."""
    options = dict(zip(arguments[::2], arguments[1::2], strict=False))
    format_name = options.get("--format", "text")
    if len(arguments) % 2 or not options.keys() <= {"--format", "--config"} or format_name not in FORMATS:
        return False
    if "--config" in options:
        os.environ["CRYSTALLINE_CONFIG"] = os.path.abspath(options["--config"])
    sys.stdout.buffer.write(answer(format_name).encode(errors="replace") + b"\n")
    return True


def answer(format_name: str) -> str:
    """Always an answer: no fault of ours may keep a harness from starting."""
    form = HARNESSES[format_name].hook if format_name in HARNESSES else None
    try:
        from provisioning.briefing import Briefing

        briefing = Briefing()
        text, refreshed = briefing.text(form.characters if form else None), briefing.refreshed
    except Exception as error:
        # The cause may name a domain, and a run is told of none but its own.
        why = "" if os.environ.get("CRYSTALLINE_RUN_DOMAIN") else f" ({' '.join(str(error).split())})"
        text, refreshed = (
            f"[crystalline] Your domains could not be listed{why}; run `crystalline doctor`.",
            False,
        )
    if format_name == "json":
        return json.dumps({"text": text})
    if not form or not form.envelope:
        return text
    envelope = form.envelope(text)
    if refreshed and form.reloads_skills:
        envelope["hookSpecificOutput"]["reloadSkills"] = True
    return json.dumps(envelope)
