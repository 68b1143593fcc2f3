-- A short binding for LuaJIT, as an example of one for any FFI. It takes numbers and float32 buffers.
-- KERNPORT_PREFIX is the folder that has lib/ and include/ in it.
local ffi = require("ffi")

local prefix = os.getenv("KERNPORT_PREFIX") or "/usr/local"
local header = assert(io.open(prefix .. "/include/kernport/kernport.h")):read("*a")
ffi.cdef((header:gsub("#ifdef __cplusplus.-#endif", ""):gsub("\n#[^\n]*", "")))
local C = ffi.load(prefix .. "/lib/libkernport.so")

local function check(status)
  if status ~= C.KP_OK then error(ffi.string(C.kp_last_error()), 0) end
end

-- Gives a box with the handle that `make` puts there, and releases that when the box is collected.
local function own(release, make)
  local box = ffi.new("uint64_t[1]")
  check(make(box))
  return ffi.gc(box, function() release(box[0]) end)
end

local kernport = {}

function kernport.array(numbers)
  local n = #numbers
  local box = own(C.kp_buffer_release, function(out)
    return C.kp_buffer_create(C.KP_FLOAT32, ffi.new("int64_t[1]", n), 1, 0, out)
  end)
  check(C.kp_buffer_write(box[0], C.KP_FLOAT64, ffi.new("double[?]", n, numbers), 8 * n))
  return { box = box, length = n }
end

function kernport.read(buffer)
  local floats, numbers = ffi.new("float[?]", buffer.length), {}
  check(C.kp_buffer_read(buffer.box[0], C.KP_FLOAT32, floats, 4 * buffer.length))
  for i = 1, buffer.length do numbers[i] = floats[i - 1] end
  return numbers
end

-- The loader judges each value, so this only says what it is.
local function tag(value, given)
  if type(given) == "table" then
    value.tag, value.as.bits = C.KP_VALUE_BUFFER, given.box[0]
  elseif type(given) ~= "number" then
    value.tag, value.as.text = C.KP_VALUE_OTHER, "a Lua value that is no number"
  elseif given % 1 == 0 and math.abs(given) < 2 ^ 63 then
    value.tag, value.as.integer = C.KP_VALUE_INTEGER, given
  else
    value.tag, value.as.real = C.KP_VALUE_REAL, given
  end
end

-- Gives a function of the number of threads, and then the kernel's arguments.
function kernport.kernel(path, name)
  local library = own(C.kp_library_release, function(out)
    return C.kp_library_load(ffi.new("const char*[1]", { path }), 1, nil, 0, out)
  end)
  local kernel = own(C.kp_kernel_release, function(out) return C.kp_kernel_find(library[0], name, out) end)
  return function(threads, ...)
    local count = select("#", ...)
    local values = ffi.new("kp_value[?]", count)
    for i = 1, count do tag(values[i - 1], (select(i, ...))) end
    local options = ffi.new("kp_launch_options", { ffi.sizeof("kp_launch_options"), { 1, { threads } } })
    check(C.kp_kernel_launch(kernel[0], options, values, count))
  end
end

return kernport
