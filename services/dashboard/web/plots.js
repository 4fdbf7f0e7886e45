// Shows the values of a plot's point under the pointer or the focus, and moves the focus between
// points with the arrow keys.

const tip = /** @type {HTMLElement} */ (document.getElementById("tip"));

/** @type {Record<string, [number, number] | undefined>} */
const directions = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * @param {EventTarget | null} target
 * @returns {SVGElement | null} the point of a plot that the target belongs to
 */
function pointOf(target) {
  return target instanceof Element ? target.closest(".targets a") : null;
}

/**
 * @param {Element} element
 * @returns {[number, number]}
 */
function center(element) {
  const box = element.getBoundingClientRect();
  return [box.left + box.width / 2, box.top + box.height / 2];
}

/**
 * @param {SVGElement | null} point null hides the tip
 */
function describe(point) {
  tip.hidden = !point;
  if (!point) return;
  tip.textContent = point.getAttribute("aria-label");
  const gap = 8;
  const box = point.getBoundingClientRect();
  const left = center(point)[0] - tip.offsetWidth / 2;
  const above = box.top - tip.offsetHeight - gap;
  tip.style.left = `${Math.max(gap, Math.min(left, document.documentElement.clientWidth - tip.offsetWidth - gap))}px`;
  tip.style.top = `${above > gap ? above : box.bottom + gap}px`;
}

/**
 * Returns the nearest point in a direction, where a step aside counts three times.
 * @param {SVGElement} point
 * @param {[number, number]} direction
 * @returns {SVGElement}
 */
function neighbor(point, [dx, dy]) {
  const [x, y] = center(point);
  let nearest = point;
  let least = Infinity;
  for (const other of /** @type {Iterable<SVGElement>} */ (point.parentElement?.children ?? [])) {
    const [otherX, otherY] = center(other);
    const ahead = (otherX - x) * dx + (otherY - y) * dy;
    const distance = ahead + 3 * Math.abs((otherX - x) * dy + (otherY - y) * dx);
    if (ahead > 0.5 && distance < least) [nearest, least] = [other, distance];
  }
  return nearest;
}

document.addEventListener("pointerover", ({ target }) => describe(pointOf(target)));
for (const move of ["scroll", "resize"]) addEventListener(move, () => describe(pointOf(document.activeElement)));
document.addEventListener("refreshed", () => tip.hidden || describe(pointOf(document.querySelector(".targets a:hover") ?? document.activeElement)));
document.addEventListener("focusout", () => describe(null));
document.addEventListener("focusin", ({ target }) => describe(pointOf(target)));

document.addEventListener("keydown", (event) => {
  const point = pointOf(event.target);
  if (event.key === "Escape") describe(null);
  if (!point) return;
  const direction = directions[event.key];
  if (direction && !event.altKey && !event.metaKey) {
    event.preventDefault();
    neighbor(point, direction).focus();
  } else if (event.key === "Tab" && event.shiftKey) {
    // The first point is the plot's one tab stop, so leaving backwards starts from there.
    /** @type {SVGElement | null | undefined} */ (point.parentElement?.firstElementChild)?.focus();
  }
});
