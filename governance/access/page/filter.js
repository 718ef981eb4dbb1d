const form = document.getElementById("filters");
const { text, reader, treatment, unclassified, rules, shown } = form.elements;
const rows = [...document.querySelectorAll("tr[data-field]")];

function matches(row) {
  const action = `td:not([hidden]) [data-action="${treatment.value}"]`;
  return (
    row.dataset.field.toLowerCase().includes(text.value.trim().toLowerCase()) &&
    (!unclassified.checked || row.dataset.class === "unclassified") &&
    (!treatment.value || row.querySelector(action) !== null)
  );
}

function filter() {
  for (const cell of document.querySelectorAll("[data-reader]")) {
    cell.hidden = reader.value !== "" && cell.dataset.reader !== reader.value;
  }
  for (const row of rows) row.hidden = !matches(row);
  document.body.classList.toggle("without-rules", !rules.checked);
  const count = rows.filter((row) => !row.hidden).length;
  shown.value = `${count} of ${rows.length} rows`;

  // A printed page has no form, and must not pass for the whole report.
  const notice = document.getElementById("filtered");
  notice.hidden = count === rows.length && reader.value === "";
  notice.textContent = `Filtered: ${shown.value}; reader: ${reader.selectedOptions[0].text}.`;
}

form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
form.hidden = false;
filter();
