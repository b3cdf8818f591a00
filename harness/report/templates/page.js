"use strict";

// Sorts by a column's numbers if it has any, or else by its text. Cells without a number sort last.
function sortByColumn(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const getCell = (row) => row.cells[heading.cellIndex];
  const getKey = (row) => Number(getCell(row).dataset.key?.replace("inf", "Infinity"));
  const compareRows = (a, b) =>
    isNaN(getKey(a)) - isNaN(getKey(b)) ||
    sign * (getKey(a) - getKey(b) || getCell(a).textContent.localeCompare(getCell(b).textContent));
  body.append(...[...body.rows].sort(compareRows));
}

function initializeViewer(form) {
  const { left, right, toggle, wipe, zoom, factor } = form.elements;
  const viewport = form.querySelector(".viewport");
  const thumbnails = form.parentNode.querySelectorAll("figure button");
  const focus = { x: 0.5, y: 0.5 }; // the fixed point of the zoom, in normalised image coordinates
  const getScale = () => 2 ** zoom.value;
  const clamp = (fraction) => Math.min(Math.max(fraction, 0), 1);

  function updateView() {
    for (const select of [left, right]) {
      const [image, name] = viewport.querySelector(`.${select.name}`).children;
      image.className = `image ${select.value}`;
      const [option] = select.selectedOptions;
      name.textContent = option.text;
      form.querySelector(`.scales .${select.name}`).textContent = option.dataset.scale ?? "";
    }
    viewport.style = `--wipe:${wipe.value}%; --zoom:${getScale()}; --x:${focus.x * 100}%; --y:${focus.y * 100}%`;
    viewport.classList.toggle("zoomed", getScale() > 1);
    factor.value = `${getScale().toFixed(1)}×`;
  }

  function toggleSides() {
    wipe.value = wipe.value < 100 ? 100 : 0;
    updateView();
  }

  function drag(from, to) {
    const bounds = viewport.getBoundingClientRect();
    if (getScale() > 1) {
      focus.x = clamp(focus.x - (to.clientX - from.clientX) / bounds.width / (getScale() - 1));
      focus.y = clamp(focus.y - (to.clientY - from.clientY) / bounds.height / (getScale() - 1));
    } else {
      wipe.value = (100 * (to.clientX - bounds.left)) / bounds.width;
    }
    updateView();
  }

  let downEvent;
  let previousEvent;
  const isClick = (event) => Math.hypot(event.clientX - downEvent.clientX, event.clientY - downEvent.clientY) < 4;
  viewport.onpointerdown = (event) => (downEvent = previousEvent = event);
  viewport.onpointerleave = () => (downEvent = null);
  viewport.onpointermove = (event) => {
    if (!downEvent || (previousEvent === downEvent && isClick(event))) return;
    drag(previousEvent, event);
    previousEvent = event;
  };
  viewport.onpointerup = () => {
    if (downEvent && previousEvent === downEvent) toggleSides();
    downEvent = null;
  };
  toggle.onclick = toggleSides;
  form.oninput = updateView;
  thumbnails.forEach((thumbnail, index) => {
    thumbnail.onclick = () => {
      left.selectedIndex = index;
      if (wipe.value < 50) wipe.value = 50;
      updateView();
      form.scrollIntoView({ block: "nearest", behavior: "smooth" });
    };
  });
  right.selectedIndex = thumbnails.length - 1;
  updateView();
}

for (const heading of document.querySelectorAll("th")) heading.onclick = () => sortByColumn(heading);
document.querySelectorAll(".viewer").forEach(initializeViewer);
