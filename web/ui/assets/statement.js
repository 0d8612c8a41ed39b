// The statement's Print button.

document.querySelector("#print")?.addEventListener("click", () => print());
