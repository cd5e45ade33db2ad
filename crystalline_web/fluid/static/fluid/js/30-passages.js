// Passages: from a selection to a quote and its occurrence, and back. They are counted as the server counts.
fluid.passages = (() => {
  const BLOCKS = "p, li, td, th, pre, h1, h2, h3, h4, h5, h6, dt, dd, summary, div";
  const spaced = (text) => text.trim().replace(/\s+/g, " ");

  /** A section's text with single spaces, the heading's last, and the node and offset of each character. */
  function index(part) {
    const prose = part.querySelector(".prose");
    const heading = part.dataset.section === "_top" ? null : prose.querySelector(":scope > h2:first-child");
    const walker = document.createTreeWalker(prose, NodeFilter.SHOW_TEXT);
    const nodes = { body: [], heading: [] };
    while (walker.nextNode()) nodes[heading?.contains(walker.currentNode) ? "heading" : "body"].push(walker.currentNode);
    const places = [];
    let text = "";
    let last = " ";
    let block;
    const add = (character, node, offset) => {
      if (character === " " && last === " ") return;
      text += last = character;
      places.push([node, offset]);
    };
    for (const node of [...nodes.body, ...nodes.heading]) {
      const parent = node.parentElement;
      if (block !== (block = parent.closest(BLOCKS))) add(" ", node, 0);
      if (parent.closest(".footnote-reference")) add(" ", node, 0);
      else for (let at = 0; at < node.length; at++) add(/\s/.test(node.data[at]) ? " " : node.data[at], node, at);
    }
    return { text, places };
  }

  function* starts(text, quote) {
    for (let at = text.indexOf(quote); at >= 0; at = text.indexOf(quote, at + quote.length)) yield at;
  }

  return {
    index,

    /** The range of a quote's nth occurrence, if the text has one. */
    find({ text, places }, quote, occurrence) {
      quote = spaced(quote);
      const at = quote ? [...starts(text, quote)][occurrence - 1] : undefined;
      if (at === undefined) return null;
      const [node, offset] = places[at + quote.length - 1];
      const range = new Range();
      range.setStart(...places[at]);
      range.setEnd(node, offset + 1);
      return range;
    },

    /** The quote and occurrence of what a range covers in one section. */
    describe(part, range) {
      const { text, places } = index(part);
      const covered = ([node, offset], at) =>
        text[at] !== " " && range.isPointInRange(node, offset) && range.isPointInRange(node, offset + 1);
      const first = places.findIndex(covered);
      if (first < 0) return null;
      let end = first;
      while (end < text.length && (text[end] === " " || covered(places[end], end))) end++;
      const quote = text.slice(first, end).trim();
      return { quote, occurrence: Math.max(1, [...starts(text, quote)].filter((at) => at <= first).length) };
    },
  };
})();
