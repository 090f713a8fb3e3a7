// A gene is [symbol, id, class, fold, closest gene], then each model's prediction and probability.
const genes = JSON.parse(document.getElementById("gene-data").textContent);
const search = document.getElementById("search");
const MOST_SHOWN = 200;

function row(gene) {
  const line = document.createElement("tr");
  const add = (text, look) => Object.assign(line.insertCell(), { textContent: text ?? "", className: look });
  gene.slice(0, 5).forEach((text, place) => add(text, place === 3 ? "" : "text"));
  for (let place = 5; place < gene.length; place += 2) {
    const [predicted, probability] = gene.slice(place, place + 2);
    const wrong = predicted !== null && predicted !== gene[2];
    add((wrong ? "✗ " : "") + (probability?.toFixed(2) ?? ""), wrong ? "wrong" : "");
  }
  return line;
}

function show() {
  const words = search.value.toLowerCase().split(/\s+/);
  const found = genes.filter((gene) => {
    const text = gene.slice(0, 3).join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
  document.getElementById("gene-rows").replaceChildren(...found.slice(0, MOST_SHOWN).map(row));
  const cut = found.length > MOST_SHOWN ? `; the first ${MOST_SHOWN} are shown` : "";
  document.getElementById("found").textContent = `${found.length} of ${genes.length} genes${cut}`;
}

search.addEventListener("input", show);
show();
