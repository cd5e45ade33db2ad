// Sets each thread beside its passage, and marks the passages.
fluid.margin = (() => {
  const GAP = 10;
  const wide = matchMedia("(min-width: 76rem)");
  const page = () => document.querySelector(".page[data-version]");
  const cards = () => [...(page()?.querySelectorAll(".margin > *") ?? [])];
  const sizes = new ResizeObserver(() => requestAnimationFrame(place));
  let ranges = new Map();
  let active = null;
  // The card that was asked for from the text, and so stands right beside it however many are above.
  let pinned = null;

  function anchor() {
    const indexes = new Map();
    ranges = new Map();
    sizes.disconnect();
    for (const card of cards()) {
      sizes.observe(card);
      const part = card.closest(".part");
      if (!card.dataset.quote) continue;
      if (!indexes.has(part)) indexes.set(part, fluid.passages.index(part));
      const range = fluid.passages.find(indexes.get(part), card.dataset.quote, card.dataset.occurrence);
      if (range) ranges.set(card, range);
    }
    page()?.querySelectorAll(".part-text").forEach((text) => sizes.observe(text));
    const again = (card) => (card?.isConnected ? card : document.getElementById(card?.id));
    pinned = again(pinned);
    activate(again(active));
  }

  function activate(card) {
    active?.classList.remove("active");
    active = card;
    active?.classList.add("active");
    if (CSS.highlights) {
      const open = [...ranges].filter(([one]) => !one.matches(".resolved")).map(([, range]) => range);
      CSS.highlights.set("thread", new Highlight(...open));
      CSS.highlights.set("active", new Highlight(...(ranges.has(active) ? [ranges.get(active)] : [])));
    }
    place();
  }

  function pin(card) {
    pinned = card;
    activate(card);
  }

  function place() {
    const article = page();
    if (!article) return;
    article.classList.toggle("placed", wide.matches);
    article.style.minHeight = "";
    if (!wide.matches) return;
    const origin = article.getBoundingClientRect().top;
    const rows = cards().map((card) => {
      const beside = (ranges.get(card) ?? card.closest(".part")).getBoundingClientRect().top;
      return { card, wanted: Math.max(0, beside - origin - GAP), height: card.offsetHeight + GAP };
    });
    rows.sort((one, other) => one.wanted - other.wanted);
    const pivot = rows.findIndex((row) => row.card === pinned);
    for (let at = pivot - 1; at >= 0; at--) {
      rows[at].wanted = Math.min(rows[at].wanted, rows[at + 1].wanted - rows[at].height);
    }
    let free = Math.min(0, rows[0]?.wanted ?? 0);
    for (const { card, wanted, height } of rows) {
      card.style.top = `${(free = Math.max(free, wanted))}px`;
      free += height;
    }
    article.style.minHeight = `${free}px`;
  }

  fluid.on("click", ".page .margin > *", (card) => card.isConnected && activate(card));
  fluid.on("click", ".page .part-text > .prose", (_, { clientX: x, clientY: y }) => {
    const hit = (box) => box.left <= x && x <= box.right && box.top <= y && y <= box.bottom;
    const found = [...ranges].find(([card, range]) => !card.matches(".resolved") && [...range.getClientRects()].some(hit));
    if (!getSelection().isCollapsed) return;
    pin(found?.[0]);
    if (!wide.matches) active?.scrollIntoView({ block: "nearest", behavior: "smooth" });
  });
  wide.addEventListener("change", place);

  return { page, anchor, activate, pin };
})();
