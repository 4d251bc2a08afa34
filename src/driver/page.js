// A click on a value marks all of its uses in that stage.
addEventListener("click", ({ target }) => {
    if (target.tagName !== "VAR") return;
    const isMarked = target.classList.contains("same");
    for (const other of target.closest("pre").querySelectorAll("var")) {
        other.classList.toggle("same", !isMarked && other.textContent === target.textContent);
    }
});
