// A click shows a picture at its full size, and `rotate` turns the one most in view.

export function rotate() {
  const picture = mostVisible();
  if (!picture?.naturalWidth) return;
  const { naturalWidth: width, naturalHeight: height } = picture;
  const canvas = Object.assign(document.createElement("canvas"), { width: height, height: width });
  const context = canvas.getContext("2d");
  context.setTransform(0, 1, -1, 0, height, 0);
  context.drawImage(picture, 0, 0, width, height);
  picture.src = canvas.toDataURL();
}

function mostVisible() {
  const visible = (picture) => {
    const { top, bottom } = picture.getBoundingClientRect();
    return Math.min(bottom, innerHeight) - Math.max(top, 0);
  };
  const pictures = (document.querySelector("dialog[open]") ?? document).querySelectorAll(".card img, .cell img");
  return [...pictures].sort((a, b) => visible(b) - visible(a))[0];
}

addEventListener("click", ({ target }) => {
  if (target.matches(".work img")) target.classList.toggle("large");
});
