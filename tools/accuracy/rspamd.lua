-- Rspamd's Bayes symbols round the probability, and ties would count against it.
local function report_probability(task)
    local probability = task:get_mempool():get_variable("bayes_prob", "double")
    if probability then
        task:insert_result("PROBABILITY", 0, ("%.17g"):format(probability))
    end
end

rspamd_config:register_symbol({
    name = "PROBABILITY",
    type = "postfilter",
    score = 0,
    callback = report_probability,
})
