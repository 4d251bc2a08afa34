-- A little of each part of the interpreter. workload.expected is what a Lua built by clang prints.

local function fibonacci(n) return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2) end
print("calls", fibonacci(22), select("#", table.unpack({}, 1, 200)))

local state = 1
local function random()
  state = state * 6364136223846793005 + 1442695040888963407
  return state >> 33
end

local numbers = {}
for i = 1, 5000 do numbers[i] = random() % 100000 end
table.sort(numbers, function(a, b) return a > b end)
print("sort", numbers[1], numbers[2500], numbers[5000])

local minimum, seven = math.mininteger, tonumber("7")
print("integers", -seven // 2, -seven % 3, minimum // -1, minimum - 1, seven << 62, ~seven >> 1, math.ult(seven, -1))
print("floats", seven / 2, -seven % 2.5, seven ^ 2, math.floor(-seven / 2), math.tointeger(2.0 ^ 53), 0 / 0 == 0 / 0)
print("formats", ("%5.2f %x %q %g %a"):format(math.pi, 48879, "a\tb", 1e100, 0.75), tonumber("0x1.8p1"), tonumber("z", 36))

local text = ("the quick brown fox "):rep(50)
print("patterns", select(2, text:gsub("%w+", string.upper)), text:find("b(r.-n)", 30))
print("packing", string.unpack("<i3>I2dz", string.pack("<i3>I2dz", -5, 513, 0.1, "end")))
print("utf8", utf8.len(utf8.char(72, 228, 8364, 128512)), utf8.codepoint("\u{20ac}"))

local squares = coroutine.wrap(function()
  for i = 1, math.huge do pcall(coroutine.yield, i * i) end
end)
local sum = 0
for _ = 1, 1000 do sum = sum + squares() end
print("coroutines", sum)

print("errors", select(2, pcall(error, { code = 3 })).code, select(2, load("x = = 1", "=text")))
local function endless() return 1 + endless() end
print("overflow", select(2, pcall(endless)):match("stack overflow"))

local Vector = {}
function Vector.__add(a, b) return setmetatable({ x = a.x + b.x }, Vector) end
function Vector.__tostring(a) return "<" .. a.x .. ">" end
local total = setmetatable({ x = 0 }, Vector)
for i = 1, 20000 do total = total + { x = i } end
print("metatables", total)

for _, mode in ipairs { "incremental", "generational" } do
  collectgarbage(mode)
  local weak, kept = setmetatable({}, { __mode = "v" }), {}
  for i = 1, 10000 do
    local value = { tostring(i) }
    weak["key" .. i] = value
    if i % 100 == 0 then kept[#kept + 1] = value end
  end
  collectgarbage()
  local left = 0
  for _ in pairs(weak) do left = left + 1 end
  print(mode, left, #kept)
end

print("bytecode", load(string.dump(load("local a, b = ... return a * b + 0.5")))(6, 7))
