// Opening a line of the inbox marks it as read. Without this, its button does.
for (const type of ["click", "auxclick"]) {
  fluid.on(type, ".inbox-line.unread > a", (link, { button }) => {
    const form = link.parentElement.querySelector("form");
    if (!form || button > 1) return;
    const request = { method: "POST", body: new FormData(form), headers: { "HX-Request": "true" }, keepalive: true };
    fetch(form.getAttribute("action"), request).catch(() => {});
    link.parentElement.classList.remove("unread");
  });
}

// Names after @, in comments and on pages. A name that is typed in full works without this.
{
  const FIELDS = "textarea:is([name=text], [name=note], [name=reason])";
  const [, domain, path = ""] =
    /^\/d\/([^/]+)\/(?:reflection(?:-edit|-comment|-new)?|suggest|suggestions|thread)(?:\/(.*))?$/.exec(location.pathname) ?? [];
  const list = fluid.make("div", { id: "mentions", className: "mentions", role: "listbox", ariaLabel: "People" });
  let field = null;
  let asked = 0;

  const typed = () => /(?<![A-Za-z0-9.@+/\\=-])@([\p{L}\p{N}_.+-]{0,64})$/u.exec(field.value.slice(0, field.selectionStart).slice(-70))?.[1];
  const close = () => {
    asked++;
    list.remove();
    field?.removeAttribute("aria-activedescendant");
    field?.removeAttribute("aria-controls");
  };
  const select = (option) => {
    for (const other of list.children) other.ariaSelected = other === option;
    field.setAttribute("aria-activedescendant", option.id);
  };
  const take = (option) => {
    field.setSelectionRange(field.selectionStart - (typed() ?? "").length, field.selectionStart);
    document.execCommand("insertText", false, `${option.dataset.name} `);
    close();
  };
  const offer = ({ name, label }, at) => {
    const option = fluid.make("div", { id: `mention-${at}`, className: "nav-link", role: "option" });
    option.dataset.name = name;
    option.append(fluid.make("span", { textContent: label === name ? `@${name}` : `${label} (@${name})` }));
    return option;
  };

  if (domain) {
    fluid.on("input", FIELDS, async (area) => {
      field = area;
      const start = typed();
      if (start === undefined) return close();
      const mine = ++asked;
      const query = new URLSearchParams({ q: start, path: decodeURIComponent(path) });
      const { people } = await fetch(`/d/${domain}/people?${query}`).then((answer) => answer.json()).catch(() => ({}));
      if (mine !== asked) return;
      if (!people?.length) return close();
      list.replaceChildren(...people.map(offer));
      field.after(list);
      field.setAttribute("aria-controls", list.id);
      select(list.firstChild);
    });
    fluid.on("focusout", FIELDS, close);
    fluid.on("click", FIELDS, close);
    list.addEventListener("mousedown", (event) => {
      event.preventDefault();
      const option = event.target.closest("[role=option]");
      if (option) take(option);
    });
    // Before the editor and the dialogs, which have their own use for Enter and Escape.
    document.addEventListener("keydown", (event) => {
      if (!list.isConnected || event.isComposing || event.ctrlKey || event.metaKey) return;
      const options = [...list.children];
      const at = options.findIndex((one) => one.ariaSelected === "true");
      const step = { ArrowDown: 1, ArrowUp: options.length - 1 }[event.key];
      if (step !== undefined) select(options[(at + step) % options.length]);
      else if (event.key === "Enter" || event.key === "Tab") take(options[at]);
      else if (event.key === "Escape") close();
      else return ["ArrowLeft", "ArrowRight", "Home", "End"].includes(event.key) && close();
      event.preventDefault();
      event.stopPropagation();
    }, true);
  }
}
