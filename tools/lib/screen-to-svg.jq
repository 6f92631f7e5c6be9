# Turns the text of `tmux capture-pane -e` into SVG.
def palette: ["#1d2026", "#f2777a", "#8fc98f", "#f5c96b", "#6fa8e8", "#d49be0", "#66cccc", "#d8dce3"];
def cell: 8.4;
def line_height: 18;
def margin: 12;

def restyle($code):
	if $code == 0 then {}
	elif $code == 1 then .bold = true
	elif $code == 2 then .dim = true
	elif $code == 22 then del(.bold, .dim)
	elif $code >= 30 and $code <= 37 then .ink = $code - 30
	elif $code == 39 then del(.ink)
	elif $code >= 40 and $code <= 47 then .paper = $code - 40
	elif $code == 49 then del(.paper)
	else error("no picture for the attribute \($code)") end;

# Each stretch of one style, with its place. A style lasts across lines.
def runs: foreach scan("\u001b\\[[0-9;]*m|\n|[^\u001b\n]+") as $token ({style: {}, x: 0, y: 0};
	.x += (.text // "" | length) | del(.text)
	| if $token == "\n" then .x = 0 | .y += 1
	elif $token[:1] == "\u001b" then
		.style |= reduce ($token | scan("[0-9]+") | tonumber) as $code (.; restyle($code))
	else .text = $token end;
	select(.text));

def width($letters): $letters * cell * 10 | round / 10;
def left($column): margin + width($column);

def paper: select(.style.paper)
	| "<rect x=\"\(left(.x))\" y=\"\(margin + .y * line_height)\" width=\"\(width(.text | length))\""
	+ " height=\"\(line_height)\" shape-rendering=\"crispEdges\" fill=\"\(palette[.style.paper])\"/>";

# Word by word, so that columns line up in any font.
def ink: . as $run | .text | match("\\S+( \\S+)*"; "g")
	| "<text x=\"\(left($run.x + .offset))\" y=\"\(margin + 14 + $run.y * line_height)\""
	+ " textLength=\"\(width(.length))\" fill=\"\(palette[$run.style.ink // 7])\""
	+ (if $run.style.bold then " font-weight=\"bold\"" else "" end)
	+ (if $run.style.dim then " opacity=\".5\"" else "" end) + ">\(.string | @html)</text>";

"<svg xmlns=\"http://www.w3.org/2000/svg\" font-family=\"DejaVu Sans Mono, Menlo, Consolas, monospace\""
	+ " font-size=\"14\" viewBox=\"0 0 \(left($columns) + margin) \(2 * margin + (split("\n") | length - 1) * line_height)\">",
"<rect width=\"100%\" height=\"100%\" rx=\"6\" fill=\"\(palette[0])\"/>",
(runs | paper, ink),
"</svg>"
