-- For wrk: POST a file, then print rate, p50, p99 and failures on one line.
function init(arguments)
  wrk.method = "POST"
  wrk.body = io.open(arguments[1], "rb"):read("*a")
  wrk.headers["Content-Type"] = arguments[2]
end

function done(summary, latency)
  local errors = summary.errors
  print(
    summary.requests / summary.duration * 1e6,
    latency:percentile(50) / 1000,
    latency:percentile(99) / 1000,
    errors.status + errors.timeout + errors.connect + errors.read + errors.write
  )
end
