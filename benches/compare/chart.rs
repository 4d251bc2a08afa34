//! A bar chart as SVG.

const COLOURS: [&str; 2] = ["#1f6fb2", "#d9822b"];
const WIDTH: usize = 640;
const LEFT: usize = 80;
const TOP: usize = 56;
const BAR: usize = 15;

/// Each series has a value for each label.
pub fn bars(title: &str, labels: &[&str], series: &[(&str, Vec<f64>)]) -> String {
    let pitch = BAR * series.len() + 10;
    let (height, most) = (TOP + pitch * labels.len(), series.iter().flat_map(|it| &it.1).fold(1.0, |a, &b| b.max(a)));
    let mut shapes = vec![format!("<rect width='{WIDTH}' height='{height}' fill='white'/>")];
    shapes.push(format!("<text x='{LEFT}' y='20' font-size='14' font-weight='bold'>{title}</text>"));
    for (row, label) in labels.iter().enumerate() {
        let y = TOP + row * pitch + pitch / 2;
        shapes.push(format!("<text x='{}' y='{y}' text-anchor='end'>{label}</text>", LEFT - 8));
    }
    for (number, ((name, values), colour)) in series.iter().zip(COLOURS).enumerate() {
        shapes.push(format!("<text x='{}' y='42' fill='{colour}'>&#9632; {name}</text>", LEFT + 90 * number));
        for (row, value) in values.iter().enumerate() {
            let (y, length) = (TOP + row * pitch + number * BAR, ((WIDTH - LEFT - 48) as f64 * value / most) as usize);
            shapes.push(format!("<rect x='{LEFT}' y='{y}' width='{length}' height='{}' fill='{colour}'/>", BAR - 2));
            shapes.push(format!("<text x='{}' y='{}'>{value:.1}</text>", LEFT + length + 5, y + BAR - 4));
        }
    }
    let style = format!("width='{WIDTH}' height='{height}' font-family='sans-serif' font-size='12'");
    format!("<svg xmlns='http://www.w3.org/2000/svg' {style}>\n{}\n</svg>\n", shapes.join("\n"))
}
