// Names the curve under the pointer anywhere along its length. A click chooses it.

const REACH = 12; // pixels
const SVG = "http://www.w3.org/2000/svg";

function distanceToSegment(point, [x1, y1], [x2, y2]) {
  const [dx, dy] = [x2 - x1, y2 - y1];
  const along = ((point.x - x1) * dx + (point.y - y1) * dy) / (dx * dx + dy * dy || 1);
  const share = Math.max(0, Math.min(1, along));
  return Math.hypot(point.x - x1 - share * dx, point.y - y1 - share * dy);
}

// Each curve's corners in pixels. Those that lie on top come first.
function cornersOf(spec, view) {
  const [x, y] = [view.scale("x"), view.scale("y")];
  const layers = layersOf(spec, "line");
  const hasSteps = layers[0].mark.interpolate !== "linear";
  return rowsOf(layers).filter((line) => line.name).reverse().map((line) => {
    const corners = line.x.flatMap((value, at) => {
      const heights = hasSteps && at ? [line.y[at - 1], line.y[at]] : [line.y[at]];
      return heights.map((height) => [x(value), y(height)]);
    });
    return { name: line.name, corners };
  });
}

function nearestCurve(curves, point) {
  let nearest = null;
  let least = REACH;
  for (const curve of curves) {
    curve.corners.forEach((corner, at) => {
      const distance = distanceToSegment(point, corner, curve.corners[at + 1] ?? corner);
      if (distance < least) [nearest, least] = [curve, distance];
    });
  }
  return nearest;
}

function makeCurvesNamed(holder, spec, view) {
  const curves = cornersOf(spec, view);
  const svg = holder.querySelector("svg");
  const plot = svg.querySelector("g");
  const trace = document.createElementNS(SVG, "polyline");
  trace.setAttribute("class", "trace");
  trace.setAttribute("transform", plot.getAttribute("transform"));
  const tip = element("div", { className: "tip", hidden: true });
  holder.append(tip);

  const curveAt = (event) => {
    const point = new DOMPoint(event.clientX, event.clientY);
    return nearestCurve(curves, point.matrixTransform(plot.getScreenCTM().inverse()));
  };
  const show = (curve, event) => {
    tip.hidden = !curve;
    trace.setAttribute("points", curve?.corners.join(" ") ?? "");
    if (!curve) return;
    svg.append(trace);
    tip.textContent = curve.name;
    const left = Math.min(event.clientX + REACH, innerWidth - tip.offsetWidth - REACH);
    tip.style.left = `${Math.max(left, 0)}px`;
    tip.style.top = `${event.clientY - tip.offsetHeight - REACH}px`;
  };
  svg.addEventListener("mousemove", (event) => show(curveAt(event), event));
  svg.addEventListener("mouseleave", () => show(null));
  svg.addEventListener("click", (event) => {
    const algorithm = algorithms.indexOf(curveAt(event)?.name);
    if (algorithm >= 0) toggle(algorithm);
  });
}
