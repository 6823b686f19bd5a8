const form = document.querySelector("#coverage form");
const rows = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("#coverage tbody tr")]);

function filter() {
  const wanted = [...form.querySelectorAll("select")].map((select) => select.value).filter(Boolean);
  for (const row of rows) {
    const tags = row.dataset.tags.split("\n");
    row.hidden = !wanted.every((tag) => tags.includes(tag));
  }
  form.querySelector("output").value = `${rows.filter((row) => !row.hidden).length} of ${rows.length} rows`;
}

form.addEventListener("change", filter);
filter();
