// Single keys: a control's data-hotkey presses it, and j and k move through the Review.
{
  const items = () => [...document.querySelectorAll(".review-item")];
  const current = () => document.activeElement.closest(".review-item");

  const move = (step) => {
    const next = items()[current() ? items().indexOf(current()) + step : 0];
    next?.focus({ preventScroll: true });
    next?.scrollIntoView({ block: "nearest" });
  };

  document.addEventListener("keydown", (event) => {
    if (!fluid.shortcut(event) || (event.key === "Enter" && event.target !== current())) return;
    const step = items().length && { j: 1, k: -1 }[event.key];
    const controls = [...document.querySelectorAll("[data-hotkey]")].filter((one) => one.dataset.hotkey === event.key);
    const control = controls.find((one) => [null, current()].includes(one.closest(".review-item")));
    if (!step && !control) return;
    event.preventDefault();
    if (step) move(step);
    else control.click();
  });

  // After a decision the item is gone, and the one that took its place gets the focus.
  for (const type of ["focusin", "click"]) {
    fluid.on(type, ".review-item", (item) => sessionStorage.setItem("review", items().indexOf(item)));
  }
  if (items().length && document.querySelector(".main > .notice.success")) {
    items()[Math.min(sessionStorage.getItem("review"), items().length - 1)].focus();
  }
}
