// The dialog for what is too long for the details: a raw event, SQL or an error.

const SQL_IN_PANEL = 4000;
const LONG_LINE = 100;
const SQL_TOKENS =
  /'(?:[^'\\]|\\.)*'|"[^"]*"|`[^`]*`|--.*|\/\*[^]*?(?:\*\/|$)|(?:(?:left|right|full|inner|cross|outer) +)*join\b|(?:group|order) +by\b|[\w.$]+|[^]/gi;
const SQL_CLAUSES =
  /^(?:select|from|where|having|limit|union|values|set|when|with|insert|merge|create|update|delete|(?:group|order) +by|(?:\w+ +)*join)$/i;

// Only adds line breaks, and only to a statement with long lines, so it is still the SQL that ran.
function readableSql(text) {
  const isDense = text.split("\n").some((line) => line.trim().length > LONG_LINE);
  // For each open bracket, whether it holds a query. A function's arguments stay on their line.
  const brackets = [true];
  let [atStart, skipsSpace] = [true, false];
  const newLine = (extra) => `\n${"  ".repeat(Math.min(20, brackets.filter(Boolean).length - 1 + extra))}`;
  return [...text.trim().matchAll(SQL_TOKENS)].map(([token]) => {
    if (/^\s$/.test(token)) {
      atStart ||= token === "\n";
      return skipsSpace ? "" : token;
    }
    const isClause = SQL_CLAUSES.test(token);
    if (token === "(") brackets.push(false);
    if (token === ")" && brackets.length > 1) brackets.pop();
    if (/^select$/i.test(token)) brackets[brackets.length - 1] = true;
    const breaks = isDense && brackets.at(-1);
    const before = breaks && isClause && !atStart ? newLine(/^when$/i.test(token) ? 2 : 0) : "";
    atStart = skipsSpace = breaks && token === ",";
    return [before, isClause ? html("strong", {}, token) : token, skipsSpace && newLine(1)];
  });
}

// By tokens: parsing would round long numbers, and the event is to be shown as it was sent.
function indented(json) {
  let depth = 0;
  const line = () => `\n${"  ".repeat(Math.min(depth, 40))}`;
  return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
    if (token === "{" || token === "[") depth++;
    if (token === "}" || token === "]") return (depth--, line() + token);
    return ["{", "[", ","].includes(token) ? token + line() : token === ":" ? ": " : token.trim();
  });
}

function read(title, remark, content) {
  const reader = byId("reader");
  reader.querySelector("h2").textContent = title;
  reader.querySelector("p").textContent = remark;
  reader.querySelector("pre").replaceWith(html("pre", { tabindex: 0 }, content));
  reader.showModal();
}

function showEvent({ type, subject, time, repairs, text }) {
  const repaired = repairs.length ? `, as received. The journal's repairs: ${repairs.join(", ")}.` : "";
  read(`${type} of ${subject}`, time + repaired, indented(text));
}

function showText(target) {
  const [kind, place] = target.split(":");
  const text = model.texts[place];
  const lineOf = (line) => html("div", { class: line.startsWith("+") ? "good" : "bad" }, line);
  const content =
    kind === "SQL" ? readableSql(text) : kind === "Change" ? text.split("\n").map(lineOf) : text;
  read(`${kind}: ${shown.selected.title}`, "", content);
}
