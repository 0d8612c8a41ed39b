package optimize

import "strings"

var numberWords = setOf(strings.Fields(`zero two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty fifty
	sixty seventy eighty ninety hundred thousand million billion dozen half twice`)...)

// taskVerbs are what a prompt asks a model to do.
var taskVerbs = setOf(strings.Fields(`act add analyse analyze answer assess avoid be brainstorm briefly build calculate carefully check choose classify
	compare compute consider convert create debug define describe design determine do don't draft ensure estimate evaluate explain extract fix focus follow format
	generate give help identify implement improve include keep kindly let list look make name note outline plan please prepare produce propose prove provide
	rank read recommend refactor remember reply respond return review say share show solve sort suggest summarise summarize take teach tell think use
	verify wait walk write`)...)

var negatives = setOf(strings.Fields(`no not never none nothing nobody neither nor cannot without avoid`)...)

// commonWords are English words that name nobody and say little of a prompt's subject.
var commonWords = setOf(strings.Fields(`a about above actually additionally advance afternoon after again all also although am an and another any anyway
	appreciate appreciated are as at basically be because been before being below best bit both but by can cheers could currently d dear did do does doing don
	during each even ever every fact feel finally first for from furthermore get give go going good got grateful great had has have he hello help her here hey hi him
	his honestly hope hoping how however i if in into is it its just keep kind kindly know let like little ll look looking lot m make maybe me mind more moreover
	morning most much must my need next no not note now of oh ok okay on once one only or order other our out over overall perhaps please possible possibly
	provide quite rather re really regards right s say she should simply since so some something sorry sort sure t take tell than thank thanks that the their them then
	there therefore these they thing things think this those though to today too try trying um under unfortunately up us ve very want wanted was way we well were
	what when where whether which while who why with wonder wondering would yes yesterday yet you your`)...)
