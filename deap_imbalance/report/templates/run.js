"use strict";
// Users' text is only ever set as textContent, or as a field of a tooltip, which Bokeh escapes.
const BLUE = "#0072b2", RED = "#d55e00", GREY = "#9a9a9a";
const $ = (id) => document.getElementById(id);
const count = (n) => n.toLocaleString("en");
const percent = (part, whole) => (whole ? `${((100 * part) / whole).toFixed(1)}%` : "undefined");
// Or a name in Hebrew or Arabic would turn round the comparison that follows it.
const leftToRight = (text) => text.replace(/[\u0590-\u08ff](?! ?[\u0590-\u08ff])/g, "$&\u200e");
const source = (data) => new Bokeh.ColumnDataSource({ data });
const XY = [{ field: "x" }, { field: "y" }];

function figure(x_axis_label, y_axis_label, options) {
  const plain = { tools: [], toolbar_location: null, sizing_mode: "stretch_both" };
  const plot = Bokeh.Plotting.figure({ x_axis_label, y_axis_label, ...plain, ...options });
  plot.axis.axis_label_text_font_style = "normal";
  return plot;
}

function padded(values) {
  const known = values.filter((value) => value !== null);
  const start = Math.min(...known), end = Math.max(...known), margin = 0.07 * (end - start) || 0.05;
  return { start: start - margin, end: end + margin };
}

function slider(id, length, value, update) {
  Object.assign($(id), { max: length - 1, value }).oninput = () => {
    const text = update(Number($(id).value));
    $(`${id}-shown`).textContent = text;
    $(id).setAttribute("aria-valuetext", text);
  };
  $(id).oninput();
}

function showFronts({ objectives, maximised, kind, about, cards, generations }) {
  const sides = ["validation", "held_out"].filter($);
  const all = generations.flatMap((each) => sides.flatMap((side) => each[side] ?? []));
  const axis = (i) => `${objectives[i]} (${maximised[i] ? "more" : "less"} is better)`;
  const range = (i) => padded(all.map((point) => point[i]));
  let now;

  const panels = sides.map((side) => {
    const [x_range, y_range] = [0, 0].map((i) => new Bokeh.Range1d(range(i)));
    const plot = figure(axis(0), "", { x_range, y_range });
    const points = source({ x: [], y: [], text: [] }), color = side === "validation" ? BLUE : RED;
    const look = { size: 11, color, nonselection_alpha: 0.45, selection_line_color: "black" };
    plot.scatter(...XY, { source: points, ...look });
    const tooltips = '<div style="white-space: pre-wrap; max-width: 15rem">@text</div>';
    const hover = new Bokeh.HoverTool({ tooltips, attachment: "vertical" });
    plot.add_tools(hover, new Bokeh.TapTool());
    points.selected.properties.indices.change.connect(() => {
      if (points.selected.indices.length) choose(points.selected.indices[0]);
    });
    Bokeh.Plotting.show(plot, $(side));
    return { side, plot, points };
  });

  function describe(i, whole) {
    const values = objectives.map((name, j) => {
      const isScored = now.held_out?.some((point, k) => point[j] !== now.validation[k][j]);
      const heldOut = isScored ? `, held out ${now.held_out[i][j]}` : "";
      return `${name}: ${now.validation[i][j]}${heldOut}`;
    });
    const genome = about[now.about[i]] ?? "";
    const card = now === generations.at(-1) && cards[i];
    const rest = whole ? `\n${card || genome}` : genome.replace(/(.{200}).+/g, "$1…");
    return leftToRight([`Individual ${now.individuals[i]}${kind && `: ${kind}`}`, ...values, rest].join("\n").trim());
  }

  function choose(i) {
    $("individual").value = i;
    $("chosen").textContent = describe(i, true);
    for (const { points } of panels) points.selected.indices = [i];
  }

  function draw(place) {
    now = generations[place];
    const up = Number($("objective").value);
    const text = now.individuals.map((_, i) => describe(i, false));
    for (const { side, plot, points } of panels) {
      const [x, y] = [0, up].map((j) => text.map((_, i) => now[side]?.[i][j] ?? NaN));
      points.selected.indices = [];
      points.data = { x, y, text };
      plot.y_range.setv(range(up));
      plot.yaxis.axis_label = axis(up);
    }
    const options = now.individuals.map((n, i) => new Option(`${n}: ${now.validation[i].join(", ")}`, i));
    options.sort((a, b) => now.validation[b.value][0] - now.validation[a.value][0]);
    $("individual").replaceChildren(...options);
    choose(Number(options[0].value));
    return `${now.number}, after ${count(now.evaluations)} evaluations`;
  }

  $("objective").append(...objectives.map((name, i) => new Option(name, i)));
  $("objective").value = Math.min(1, objectives.length - 1);
  $("objective").onchange = () => $("generation").oninput();
  $("individual").onchange = () => choose(Number($("individual").value));
  slider("generation", generations.length, generations.length - 1, draw);
}

function showCurves({ thresholds, hits, alarms, start, is_own, calibration }) {
  const positives = hits[0], negatives = alarms[0], rows = positives + negatives;
  const recall = hits.map((n) => n / positives);
  const precision = hits.map((n, i) => n / (n + alarms[i]));

  function curve(id, labels, data, dashes, end = 1) {
    const range = () => new Bokeh.Range1d({ start: -0.03 * end, end: 1.03 * end });
    const plot = figure(...labels, { x_range: range(), y_range: range() });
    const marked = source({ x: [], y: [] });
    plot.line([0, 1], dashes, { color: GREY, line_dash: "dashed" });
    const line = plot.line(...XY, { source: source(data), color: BLUE, line_width: 2 });
    plot.scatter(...XY, { source: marked, color: RED, size: 10 });
    const tooltips = [[labels[0], "@x{0.000}"], [labels[1], "@y{0.000}"]];
    plot.add_tools(new Bokeh.HoverTool({ tooltips, renderers: [line] }));
    Bokeh.Plotting.show(plot, $(id));
    return (...at) => (marked.data = { x: at.map((i) => data.x[i]), y: at.map((i) => data.y[i]) });
  }

  const falseRate = alarms.map((n) => n / negatives), share = positives / rows;
  const marks = [
    curve("roc", ["false positive rate", "recall"], { x: falseRate, y: recall }, [0, 1]),
    curve("precision-recall", ["recall", "precision"], { x: recall, y: precision }, [share, share]),
  ];
  const top = Math.max(...calibration.x, ...calibration.y);
  curve("calibration", ["mean score", "observed share"], calibration, [0, 1], top)(...calibration.x.keys());

  slider("threshold", thresholds.length, start, (i) => {
    const alerts = hits[i] + alarms[i];
    const cells = {
      hits: count(hits[i]),
      misses: count(positives - hits[i]),
      alarms: count(alarms[i]),
      passes: count(negatives - alarms[i]),
      recall: percent(hits[i], positives),
      precision: percent(hits[i], alerts),
      alerts: `${count(alerts)}, or ${percent(alerts, rows)} of rows`,
    };
    for (const [id, text] of Object.entries(cells)) $(id).textContent = text;
    for (const mark of marks) mark(i);
    const value = thresholds[i]?.toPrecision(3) ?? "above every score";
    return i === start && is_own ? `${value}, which decides as the model does` : value;
  });
}

const charts = JSON.parse($("charts").textContent);
if ($("card")) $("card").textContent = leftToRight($("card").textContent);
showFronts(charts.fronts);
if (charts.curves) showCurves(charts.curves);
