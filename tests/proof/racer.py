"""The other process of a race. It stops between its check and its commit until it reads a line."""

import sys

from crystalline_web import boot


def pause(*_, **__):
    print("paused", flush=True)
    sys.stdin.readline()


def pause_before(owner, name):
    plain = getattr(owner, name)
    setattr(owner, name, lambda *arguments, **options: pause() or plain(*arguments, **options))


def main(action, *arguments):
    from crystalline_web.access import signals
    from crystalline_web.access.actions import accounts, grants
    from crystalline_web.access.caller import Caller
    from reflection import question
    from reflection.actions import desk, sharing, write
    from reflection.backup.actions import push

    chair = Caller.named("chair", "browser")
    match action:
        case "write":
            pause_before(desk.Desk, "save")
            edit = write.Edit(markdown=arguments[0], sources={"Sequels": ["sci-fi:dune-sequels"]})
            write.write_page(chair, "club", "dune.md", edit)
        case "say yes":
            pause_before(question, "record")
            sharing.disclose(chair, "club", "dune.md", *arguments)
        case "grant":
            signals.access_changed.connect(pause)
            grants.set_reflection_grant(Caller.owner(), "club", "guest", "reader")
        case "add a reader":
            signals.access_changed.connect(pause)
            accounts.add_account(Caller.owner(), "newcomer")
        case "push":
            push.back_up_now(chair, "club")


if __name__ == "__main__":
    boot.start()
    main(*sys.argv[1:])
