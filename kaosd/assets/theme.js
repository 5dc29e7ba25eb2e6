// Runs before the first paint, so that a chosen theme never flashes. It needs no library.

{
  const root = document.documentElement;
  const systemTheme = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = localStorage.getItem("kaos-theme") ?? "";

  addEventListener("DOMContentLoaded", () => {
    const button = document.getElementById("theme");
    button?.removeAttribute("hidden");
    button?.addEventListener("click", () => {
      const other = (root.dataset.theme || systemTheme()) === "dark" ? "light" : "dark";
      // Choosing the system's theme means following the system again.
      root.dataset.theme = other === systemTheme() ? "" : other;
      localStorage.setItem("kaos-theme", root.dataset.theme);
    });
  });
}
