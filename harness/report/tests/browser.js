// Exercises the page's controls and layout. A failed check throws, which is logged to the console.

const queryAll = (selector, root = document) => [...root.querySelectorAll(selector)];
const section = document.getElementById("scene-wide") ?? document.querySelector("section");

function expect(actual, expected, description) {
  if (String(actual) !== String(expected)) throw new Error(`${description}: expected ${expected}, actual ${actual}`);
}

function checkSorting() {
  const table = section.querySelector("h3 + .scroll table");
  const sortBy = (name) => {
    queryAll("th button", table).find((button) => button.textContent === name).click();
    return queryAll("td:first-child", table).map((cell) => cell.textContent);
  };
  expect(sortBy("FPS").slice(0, 2), "fixed-step,dda", "slowest first");
  expect(sortBy("FPS").slice(0, 2), "dda,fixed-step", "fastest first");
  expect(sortBy("PSNR")[0], "dda", "finite before infinite");
  expect(sortBy("Technique").slice(0, 2), "dda,fixed-step", "by name");
}

function checkViewer() {
  const { left, right, toggle, zoom } = section.querySelector("form").elements;
  const viewport = section.querySelector(".viewport");
  const getStyle = (side) => getComputedStyle(viewport.querySelector(`.${side} div`));
  const setValue = (control, value) => {
    control.value = value;
    control.dispatchEvent(new Event("input", { bubbles: true }));
  };
  const getClientPoint = (xFraction) => {
    viewport.scrollIntoView();
    const box = viewport.getBoundingClientRect();
    return [box.left + xFraction * box.width, box.top + box.height / 2];
  };
  const getVisibleNames = () => [0.25, 0.75].map((x) => document.elementFromPoint(...getClientPoint(x)).parentNode.textContent);
  const dispatchGesture = (...steps) => {
    for (const [eventType, xFraction] of steps) {
      const [clientX, clientY] = getClientPoint(xFraction);
      viewport.dispatchEvent(new PointerEvent(`pointer${eventType}`, { clientX, clientY }));
    }
  };

  expect(getVisibleNames(), "raster,reference", "the first view");
  expect(getStyle("left").backgroundImage.startsWith('url("data:image/png'), true, "an inline image");
  expect(getStyle("left").backgroundImage === getStyle("right").backgroundImage, false, "two images");
  queryAll("figure button", section)[2].click();
  right.selectedIndex = [...right.options].findIndex((option) => option.text === "FLIP map of dda");
  setValue(left, left.value);
  expect(getVisibleNames(), "dda,FLIP map of dda", "after choosing");
  toggle.click();
  expect(getVisibleNames(), "dda,dda", "after the toggle button");
  dispatchGesture(["down", 0.5], ["up", 0.5]);
  expect(getVisibleNames(), "FLIP map of dda,FLIP map of dda", "after a click");
  dispatchGesture(["down", 0.1], ["move", 0.5], ["up", 0.5]);
  expect(getVisibleNames(), "dda,FLIP map of dda", "after a wipe");
  setValue(zoom, 1);
  dispatchGesture(["down", 0.1], ["move", 0.9], ["up", 0.9]);
  expect([getStyle("right").backgroundSize, getStyle("right").backgroundPosition], "200% 200%,0% 50%", "zoomed and panned");
  right.selectedIndex = [...right.options].findIndex((option) => option.text === "cost map of dda");
  setValue(left, left.value);
  expect(getVisibleNames(), "dda,cost map of dda", "a cost map");
  expect(queryAll(".scales p", section).map((scale) => scale.textContent), ",0 to 120 steps a pixel", "its scale");
}

function checkLabels() {
  const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
  for (const chart of queryAll(".chart svg")) {
    const { width, height } = chart.viewBox.baseVal;
    const labels = queryAll("text", chart).map((text) => [text.textContent.trim(), text.getBBox()]);
    labels.forEach(([text, box], index) => {
      const inside = box.x >= 0 && box.y >= 0 && box.x + box.width <= width && box.y + box.height <= height;
      expect(inside, true, `"${text}" inside its chart`);
      expect(labels.slice(0, index).find(([, other]) => overlap(box, other))?.[0], undefined, `under "${text}"`);
    });
  }
}

function checkPhoneAndDark() {
  const getColors = () => ["rect", "text"].map((shape) => getComputedStyle(section.querySelector(shape)).fill);
  document.documentElement.style = "color-scheme: light";
  expect(getColors(), "rgb(255, 255, 255),rgb(31, 35, 40)", "a light chart");
  document.documentElement.style = "color-scheme: dark; width: 340px";
  expect(getColors(), "rgb(20, 24, 29),rgb(232, 237, 242)", "a dark chart");
  expect(document.body.scrollWidth, 340, "the width on a phone");
}

if (document.title.endsWith("run")) {
  checkSorting();
  checkViewer();
}
checkLabels();
checkPhoneAndDark();
expect(queryAll("img").length + performance.getEntriesByType("resource").length, 0, "markup from names, and requests");
console.log("all checks passed");
