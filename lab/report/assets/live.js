// Keeps a live page current, and knows when it is not.

const POLL_MS = 500;
// A server that hangs is as good as gone, though its answer is still taken if it comes.
const PATIENCE_MS = 4000;
const updatesUrl = document.body.dataset.updatesUrl;

let connection = null;

function noteConnection(state) {
  if (state === connection) return;
  connection = state;
  drawBar(shown);
  drawPanel(model, view, shown);
}

async function follow(etag = "") {
  const patience = setTimeout(noteConnection, PATIENCE_MS, "cut off");
  try {
    const response = await fetch(updatesUrl, {
      headers: { "If-None-Match": etag },
      signal: AbortSignal.timeout(60_000),
    });
    if (response.status !== 304) {
      if (!response.ok) throw new Error(response.statusText);
      const next = readModel(await response.json());
      clearTimeout(patience);
      // A graph that grows past the limit while it is watched stays whole.
      view.everything ||=
        model.drawn.length > 0 && model.drawn.length <= DRAWN_WHOLE && next.drawn.length > DRAWN_WHOLE;
      model = next;
      // What the address names may have come by now.
      await (unknownNames.length ? openAddress() : render());
      etag = response.headers.get("ETag");
    }
    noteConnection("live");
  } catch {
    // The lab is down, or restarting. The last graph stays, without a verdict.
    noteConnection("cut off");
  }
  clearTimeout(patience);
  setTimeout(follow, POLL_MS, etag);
}
