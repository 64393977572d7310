// The bar above the graph, and the note on how much of the graph is drawn.

const withStatus = (checks, subject, status) =>
  checks.filter((check) => check.subject === subject && check.status === status);

// It is green only if something was checked, nothing is amiss, and the page is in touch with its server.
function verdictOf(model, cutOff) {
  if (cutOff) return ["cut-off", "? No verdict"];
  const tally = (status, words) =>
    ["Contract", "Data"].map((subject) => {
      const { length } = withStatus(model.checks, subject, status);
      return length && `${subject}: ${length} ${words}`;
    });
  const failed = [
    ...tally("failed", "failed"),
    model.heldBack.length && `${figure(model.heldBack.length)} held back`,
    model.relayError && "Relay failing",
  ].filter(Boolean);
  if (failed.length) return ["bad", `✗ ${failed.join(" · ")}`];
  if (model.notices.length)
    return model.isDiff
      ? ["unsure", `! ${counted(model.notices.length, "warning")}`]
      : ["bad", `! ${counted(model.notices.length, "problem")}`];
  const [contract, data] = ["Contract", "Data"].map(
    (subject) => withStatus(model.checks, subject, "passed").length,
  );
  const unsure = [...tally("skipped", "skipped"), model.dataUnchecked && "Data not checked"].filter(Boolean);
  if (unsure.length) return ["unsure", `? ${unsure.join(" · ")}`];
  if (!contract) return ["good", data ? "✓ Data checks pass" : ""];
  return ["good", data ? "✓ Contract and data hold" : "✓ Contract holds"];
}

// How many nodes bear each mark. The verdict counts held-back events.
const tallyOf = (model) =>
  MARKS.filter((mark) => mark !== "held back")
    .map((mark) => [mark, model.nodes.filter((node) => node.marks.includes(mark)).length])
    .filter(([, number]) => number)
    .map(([mark, number]) => tagOf(mark, `${figure(number)} ${mark}`));

function drawBar(scene) {
  const [look, text] = verdictOf(model, connection === "cut off");
  Object.assign(byId("verdict"), { hidden: !text, className: look, textContent: text });
  const tally = tallyOf(model);
  byId("tally").replaceChildren(...tally);
  byId("tally").hidden = !tally.length;
  const status = { live: "● Live", "cut off": "○ Not connected" }[connection] ?? "";
  if (byId("connection").textContent !== status)
    Object.assign(byId("connection"), {
      textContent: status,
      className: connection === "live" ? "good" : "bad",
    });
  document.body.classList.toggle("cut-off", connection === "cut off");
  const pressed = { columns: allOpen(), indirect: view.indirect, details: view.details };
  for (const [action, state] of Object.entries(pressed))
    document.querySelector(`nav [data-action=${action}]`).setAttribute("aria-pressed", state);
  document.querySelector("nav [data-action=picture]").disabled = !scene.selected;
  drawScope(scene);
}

function drawScope({ nodes, thinned, crowded, onlyPath, pathSize }) {
  const large = model.drawn.length > DRAWN_WHOLE;
  const share = `${figure(nodes.size)} of ${counted(onlyPath ? pathSize : model.drawn.length, "node")}`;
  const text = !onlyPath
    ? share
    : nodes.size < pathSize
      ? `The nearest ${share} on the lit path`
      : "Only the lit path";
  byId("scope").hidden = !large && !thinned && !crowded;
  replaceContent(
    byId("scope"),
    [
      html("span", {}, text, thinned && "; column edges only on a lit path"),
      crowded && button("rest", null, {}, onlyPath ? "Show the rest" : "Only the path"),
      large && !onlyPath && button("all", null, {}, view.everything ? "Show less" : "Show all"),
    ].filter(Boolean),
  );
}
