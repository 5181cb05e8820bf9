fx_version "cerulean" --[==[ note ]==]
client_scripts({ 'client/**/*.lua', [[b.lua]], "\99\x41\u{42}.lua" })
data_file 'HANDLING_FILE' 'handling.meta'
local a, b in exports['bank']:get(`hash`, 0x1p4, { .set })
if a?.b then b += 1 end /* note */
