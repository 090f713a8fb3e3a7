// The lists of genes. `page_data` in genes.py says how their data are laid out.
const data = JSON.parse(document.getElementById("gene-data").textContent);
const ROWS_AT_FIRST = 100;
const LABEL = 1, CALL = 2; // places among a tested gene's cells
const SHORTEST_STRETCH = 6; // of letters that are sought inside sequences
const LETTERS_SHOWN = 30;
const hasSequences = data.tested.rows.some(([, sequence]) => sequence);
const order = new Intl.Collator("en", { numeric: true });

const textOf = (cell) => String(Array.isArray(cell) ? cell[0] : cell);
const keyOf = (cell) => (Array.isArray(cell) ? cell[1] : cell);
// One spelling for an id with or without its prefix and version.
const plain = (name) => name.toUpperCase().replace(/^(EXACT|SYMBOL|NCBIGENE|GENEID|ENSEMBL):/, "").replace(/^(ENS\w+|[NX][MPR]_\d+)\.\d+$/, "$1");

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const percent = (share) => `${Math.round(100 * share)}%`;
const shortened = (text) => (text.length > LETTERS_SHOWN ? `${text.slice(0, LETTERS_SHOWN - 1)}…` : text);

function withNames(rows) {
  return rows.map(([names, sequence, content]) => ({ names: names.map(plain), sequence, content }));
}

/** Return the row with one model's call among its cells. */
function withCall(row, call) {
  const [rank, predicted, measure] = call ?? [Infinity];
  const isWrong = Boolean(call && data.usual) && predicted !== row.content[LABEL];
  let cells = [["", -Infinity], ["", -Infinity]];
  if (call && data.usual) {
    const usual = data.usual[predicted];
    const gain = Math.round(100 * measure) > Math.round(100 * usual) ? "up from" : "too close to call: usually";
    cells = [`${predicted} (${isWrong ? "wrong" : "right"})`, [`${percent(measure)}, ${gain} ${percent(usual)}`, measure]];
  } else if (call) {
    cells = [[predicted, predicted], [measure, measure]];
  }
  return { ...row, rank, isWrong, content: row.content.toSpliced(CALL, 0, ...cells) };
}

/** Return the rows that the typed names or sequences find, exact matches first, and notes on the rest. */
function search(rows, typed, absent) {
  const whole = typed.trim(), exact = new Set(), partial = new Set(), notes = [];
  let hasUnknown = false;
  // RNA is stored as DNA.
  const spellings = (word) => [word.toUpperCase(), word.toUpperCase().replaceAll("U", "T")];
  const isCalled = (word) => {
    const name = plain(word), letters = spellings(word);
    return (row) => row.names.includes(name) || letters.includes(row.sequence);
  };
  const isAlike = (word) => {
    const name = plain(word), letters = word.length < SHORTEST_STRETCH ? [] : spellings(word);
    return (row) => row.names.some((one) => one.includes(name)) || letters.some((one) => row.sequence.includes(one));
  };
  // A name may have spaces, and a pasted sequence line breaks.
  const single = whole && [whole, whole.replace(/\s+/g, "")].find((word) => [...rows, ...absent].some(isCalled(word)));
  const words = single ? [single] : whole.split(/[\s,;]+/).filter(Boolean);
  for (const word of words) {
    const own = rows.filter(isCalled(word)), reasons = absent.filter(isCalled(word)).map((row) => row.content);
    own.forEach((row) => exact.add(row));
    if (words.length === 1 || !own.length) rows.filter(isAlike(word)).forEach((row) => partial.add(row));
    notes.push(...reasons);
    if (own.length || reasons.length) continue;
    hasUnknown = true;
    notes.push(`No ${data.noun} here has the ${hasSequences ? "name or sequence" : "name"} ${shortened(word)}.`);
  }
  return { exact, notes, hasUnknown, found: words.length ? [...new Set([...exact, ...partial])] : rows };
}

function compare(a, b) {
  return typeof a === "number" && typeof b === "number" ? a - b : order.compare(a, b);
}

/** Keep a list's controls in the browser's history, and restore them after Back or Reload. */
function rememberControls(section) {
  const name = section.dataset.list, controls = [...section.querySelectorAll("input, select")];
  const property = (control) => (control.type === "checkbox" ? "checked" : "value");
  history.state?.[name]?.slice(0, controls.length).forEach((value, place) => {
    const control = controls[place];
    control[property(control)] = value;
    if (control.selectedIndex < 0) control.selectedIndex = 0; // a newer report lacks that choice
    section.closest("details").open = true;
  });
  // Each browser would restore other controls, at another time, and with no event.
  controls.forEach((control) => (control.autocomplete = "off"));
  section.addEventListener("input", () => {
    history.replaceState({ ...history.state, [name]: controls.map((control) => control[property(control)]) }, "");
  });
}

function showList(section, list, absent) {
  const part = (name) => section.querySelector(`.${name}`), rows = withNames(list.rows);
  let column = null, direction = 1, limit = ROWS_AT_FIRST;

  const showsSequences = rows.some((row) => row.sequence);

  /** Return the rows with the chosen model's calls, its worst errors first. */
  function called() {
    const calls = list.calls?.[part("model").value];
    return calls ? rows.map((row, place) => withCall(row, calls[place])).sort((a, b) => a.rank - b.rank) : rows;
  }

  function line({ content, sequence, isWrong }) {
    const cells = content.map((cell, place) => element("td", { className: isWrong && place === CALL ? "wrong" : "" }, textOf(cell)));
    if (showsSequences) cells.push(element("td", { className: "sequence", title: sequence }, shortened(sequence)));
    return element("tr", {}, ...cells);
  }

  function show() {
    const { exact, notes, hasUnknown, found } = search(called(), part("search").value, absent);
    const label = part("label")?.value, onlyWrong = part("only-wrong")?.checked;
    const kept = found.filter((row) => (!label || row.content[LABEL] === label) && (!onlyWrong || row.isWrong));
    if (column !== null) {
      kept.sort((a, b) => exact.has(b) - exact.has(a) || direction * compare(keyOf(a.content[column] ?? a.sequence), keyOf(b.content[column] ?? b.sequence)));
    }
    const lines = document.createDocumentFragment();
    kept.slice(0, limit).forEach((row) => lines.append(line(row)));
    section.querySelector("tbody").replaceChildren(lines);
    const similar = notes.length && !exact.size ? " match in part" : "";
    const cut = kept.length > limit ? `; the first ${limit} are shown` : "";
    part("found").textContent = `${kept.length} of ${rows.length} ${data.noun}s${similar}${cut}`;
    part("notes").replaceChildren(...notes.map((note) => element("li", {}, note)));
    part("origin").hidden = !hasUnknown;
    part("all").hidden = !cut;
  }

  const headings = [...list.headings, ...(showsSequences ? ["Sequence"] : [])].map((title, place) => {
    const heading = element("th", {}, element("button", { type: "button" }, title), element("span", { className: "printed" }, title));
    heading.addEventListener("click", () => {
      const isNumber = called().some(({ content }) => Array.isArray(content[place]));
      direction = column === place ? -direction : isNumber ? -1 : 1;
      column = place;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
      show();
    });
    return heading;
  });
  section.querySelector("thead tr").append(...headings);
  section.addEventListener("input", show);
  rememberControls(section);
  part("all").addEventListener("click", () => { limit = Infinity; show(); });
  show();
}

for (const section of document.querySelectorAll("[data-list]")) {
  const name = section.dataset.list;
  showList(section, data[name], name === "tested" ? withNames(data.absent) : []);
}
