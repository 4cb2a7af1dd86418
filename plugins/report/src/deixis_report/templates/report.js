for (const section of document.querySelectorAll("section:has(form)")) {
  const form = section.querySelector("form");
  const { variant, verdict, search, count } = form.elements;

  function isWanted(figure) {
    const answer = figure.querySelector(`small[data-variant="${variant.value}"]`);
    const shown = [...figure.querySelector("figcaption").childNodes].filter((node) => !node.classList?.contains("off"));
    const kinds = [...answer.querySelectorAll("[data-kind]")].map((note) => note.dataset.kind);
    const text = [...shown.map((node) => node.textContent), ...kinds].join(" ").toLowerCase();
    const terms = search.value.toLowerCase().split(/\s+/);
    return (!verdict.value || answer.className === verdict.value) && terms.every((term) => text.includes(term));
  }

  form.onsubmit = () => false;
  form.oninput = () => {
    for (const answer of section.querySelectorAll("[data-variant]"))
      answer.classList.toggle("off", answer.dataset.variant !== variant.value);
    const figures = [...section.querySelectorAll("figure")];
    const hidden = figures.filter((figure) => figure.classList.toggle("off", !isWanted(figure)));
    count.value = `${figures.length - hidden.length} of ${figures.length}`;
  };
  form.oninput();

  for (const button of section.querySelectorAll("[data-find]"))
    button.onclick = () => {
      variant.value = [...variant].find((option) => option.text === button.dataset.of)?.value ?? variant.value;
      [verdict.value, search.value] = ["", button.dataset.find];
      form.oninput();
      form.scrollIntoView();
    };
}
