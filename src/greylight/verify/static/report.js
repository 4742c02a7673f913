// Sliders, and a strip of thumbnails for each gallery. Without this, every exhibit shows at once.

for (const slider of document.querySelectorAll(".slider")) {
  const input = slider.querySelector("input");
  input.addEventListener("input", () => slider.style.setProperty("--at", `${input.value}%`));
}

for (const gallery of document.querySelectorAll(".gallery")) {
  const exhibits = [...gallery.children];
  const strip = document.createElement("nav");
  const choose = (chosen) =>
    exhibits.forEach((exhibit, index) => {
      exhibit.hidden = index !== chosen;
      strip.children[index].setAttribute("aria-pressed", index === chosen);
    });
  exhibits.forEach((exhibit, index) => {
    const button = strip.appendChild(document.createElement("button"));
    const lit = exhibit.matches(".law3") ? "img.left" : "img"; // the other is often black
    const thumbnail = exhibit.querySelector(lit).cloneNode();
    thumbnail.alt = "";
    button.append(thumbnail, exhibit.querySelector("h3").textContent);
    button.addEventListener("click", () => choose(index));
  });
  gallery.append(strip);
  gallery.classList.add("tabbed");
  choose(0);
}
