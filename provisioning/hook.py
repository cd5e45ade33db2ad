"""`crystalline prompt system`, the session-start hook: its command line and each harness's envelope."""

import os
import sys
lazy import json

from provisioning.hook_cache import Cache
lazy from provisioning.briefing import Briefing
lazy from provisioning.harnesses.known import HARNESSES


def formats() -> list[str]:
    return ["text", "json", *HARNESSES]


def fast_path(arguments: list[str]) -> bool:
    """Answer the command lines that `install` writes, without click. False leaves the line to it."""
    options = dict(zip(arguments[::2], arguments[1::2], strict=False))
    if len(arguments) % 2 or not options.keys() <= {"--format", "--config"}:
        return False
    if "--config" in options:
        os.environ["CRYSTALLINE_CONFIG"] = os.path.abspath(options["--config"])
    format_name = options.get("--format", "text")
    cache = Cache(format_name)
    if not (said := cache.read()) and format_name not in formats():
        return False
    sys.stdout.buffer.write((said or _compose(format_name, cache)).encode(errors="replace") + b"\n")
    return True


def answer(format_name: str) -> str:
    cache = Cache(format_name)
    return cache.read() or _compose(format_name, cache)


def _compose(format_name: str, cache: Cache) -> str:
    """Always an answer: no fault of ours may keep a harness from starting."""
    try:
        briefing = Briefing()
        limit = HARNESSES[format_name].hook.characters if format_name in HARNESSES else None
        said = _wrapped(format_name, briefing.text(limit), briefing.refreshed)
        if briefing.repeatable:
            cache.write(said, briefing.watched())
    except Exception as error:
        # The cause may name a domain, and a run is told of none but its own.
        why = "" if os.environ.get("CRYSTALLINE_RUN_DOMAIN") else f" ({' '.join(str(error).split())})"
        text = f"[crystalline] Your domains could not be listed{why}; run `crystalline doctor`."
        return _wrapped(format_name, text, refreshed=False)
    return said


def _wrapped(format_name: str, text: str, refreshed: bool) -> str:
    if format_name == "json":
        return json.dumps({"text": text})
    form = HARNESSES[format_name].hook if format_name in HARNESSES else None
    if not form or not form.envelope:
        return text
    envelope = form.envelope(text)
    if refreshed and form.reloads_skills:
        envelope["hookSpecificOutput"]["reloadSkills"] = True
    return json.dumps(envelope)
