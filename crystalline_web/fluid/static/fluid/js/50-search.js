// Search from anywhere: the search page's own form and results, in a dialog.
{
  let opening = false;

  const open = async () => {
    const present = document.querySelector(".search input");
    if (present || opening) return present?.select();
    opening = true;
    // Keys typed while the form is on its way belong in it.
    let typed = "";
    const hold = (event) => {
      if (event.key.length > 1 || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      event.stopPropagation();
      typed += event.key;
    };
    addEventListener("keydown", hold, true);
    const html = await fetch("/search").then((answer) => answer.text(), () => "");
    removeEventListener("keydown", hold, true);
    opening = false;
    const body = fluid.parse(html).querySelector(".search");
    if (!body) return location.assign("/search");
    body.querySelector("[hx-replace-url]").removeAttribute("hx-replace-url");
    const dialog = fluid.dialog(body, "palette");
    dialog.ariaLabel = "Search";
    dialog.addEventListener("click", ({ target }) => (target === dialog || target.closest("a")) && dialog.close());
    const input = body.querySelector("input");
    input.value = typed;
    if (typed) htmx.trigger(input, "input");
  };

  fluid.on("click", "[data-search]", (_, event) => {
    if (!fluid.plainClick(event)) return;
    event.preventDefault();
    document.getElementById("sidebar").hidePopover();
    open();
  });

  document.addEventListener("keydown", (event) => {
    const chord = event.key === "k" && (event.metaKey || event.ctrlKey);
    if (!document.getElementById("sidebar") || !(chord || (event.key === "/" && fluid.shortcut(event)))) return;
    event.preventDefault();
    open();
  });

  fluid.on("keydown", ".search", (search, event) => {
    const input = search.querySelector("input");
    const stops = [input, ...search.querySelectorAll(".results a")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const current = search.querySelector(".results [data-query]")?.dataset.query === input.value.trim();
    if (step) stops[stops.indexOf(document.activeElement) + step]?.focus();
    else if (event.key === "Enter" && event.target === input && current && stops[1] && search.closest("dialog")) stops[1].click();
    else if (event.key === "Escape" && search.closest("dialog")) search.closest("dialog").close();
    else return;
    event.preventDefault();
  });
}
