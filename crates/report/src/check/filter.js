// Hides the findings that do not hold the words searched for.
const findings = [...document.querySelectorAll(".finding")].map((element) => [element, element.textContent.toLowerCase()]);
document.querySelector("input").addEventListener("input", ({ target }) => {
  const words = target.value.toLowerCase().split(" ");
  for (const [element, text] of findings) element.hidden = !words.every((word) => text.includes(word));
});
